/* Stands in for libFuzzer: runs the target once on each file named. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

static bool replay(FILE *file)
{
    struct stat about;
    if (fstat(fileno(file), &about) != 0)
        return false;
    /* Not a byte to spare, so that ASan sees any read past the end. */
    const size_t size = (size_t)about.st_size;
    uint8_t *data = malloc(size ? size : 1);
    const bool is_whole = data && fread(data, 1, size, file) == size;
    if (is_whole)
        (void)LLVMFuzzerTestOneInput(data, size);
    free(data);
    return is_whole;
}

int main(int argc, char **argv)
{
    if (LLVMFuzzerInitialize)
        (void)LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        (void)fprintf(stderr, "Running: %s\n", argv[i]);
        FILE *file = fopen(argv[i], "rb");
        const bool was_read = file && replay(file);
        if (!was_read)
            perror(argv[i]);
        if (file)
            (void)fclose(file);
        if (!was_read)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
