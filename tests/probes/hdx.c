/* Prints the digest of an .hdx file, as six numbers.

   usage: hdx-probe FILE                         as the library reads it
          hdx-probe FILE SEED SIZE [BATCH PAGE]  write a random one, and print what went in;
                                                 with BATCH and PAGE, in such uncompressed blocks
                                                 and as enrich_hdx() leaves it */
#include "support/harness.h"
#include "support/hdx_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

static bool write_random(int argc, char **argv, profile_digest *digest)
{
    hdx_buffer bytes = random_profile_file(number(argv[2]), number(argv[3]), NULL, digest);
    if (argc == 6) {
        enrich_hdx(&bytes);
        reshape_hdx(&bytes, (hdx_native_shape){number(argv[4]), number(argv[5])});
    }
    FILE *file = fopen(argv[1], "wb");
    const bool is_written = file && fwrite(bytes.data, bytes.size, 1, file) == 1;
    hdx_buffer_free(&bytes);
    return file && fclose(file) == 0 && is_written;
}

static bool read_file(const char *path, profile_digest *digest)
{
    hdx_reader *reader;
    hdx_status status = hdx_reader_open(path, NULL, &reader, &test_error);
    if (status == HDX_OK)
        status = profile_digest_read(reader, digest, &test_error);
    hdx_reader_close(reader);
    return status == HDX_OK;
}

int main(int argc, char **argv)
{
    profile_digest sums;
    if (argc == 2 ? !read_file(argv[1], &sums) : argc < 4 || !write_random(argc, argv, &sums)) {
        (void)fprintf(stderr, "hdx-probe failed: %s\n", test_error.message);
        return 1;
    }
    (void)printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
                 sums.records, sums.alloc_sites, sums.call_sites, sums.functions, sums.data,
                 sums.traits);
    return 0;
}
