/* Holds src/port to what its headers promise. It works in the current directory, which is empty.

   usage: port-system */
#include "base/output.h"
#include "base/parallel.h"
#include "port/memory.h"
#include "port/program.h"

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

/* Greek, Japanese, and a letter that takes two units of UTF-16. */
#define FOREIGN "\xce\xb1\xe6\x97\xa5\xf0\x9f\x98\x80"

enum {
    CHILD_STATUS = 42
};

static const hdx_env env = {.size = sizeof env, .temp_dir = "."};
static hdx_error err;

static void fail(int line, const char *condition)
{
    (void)fprintf(stderr, "system.c:%d: %s\n%s\n", line, condition, err.message);
    exit(EXIT_FAILURE);
}

static bool count_entry(void *count, const char *name, bool is_link)
{
    (void)name, (void)is_link;
    ++*(int *)count;
    return true;
}

static int entries_in(const char *directory)
{
    int count = 0;
    REQUIRE(hdx_list_directory(directory, count_entry, &count) == 0);
    return count;
}

static hdx_output *begin_writing(const char *path, const char *text)
{
    const hdx_destination to = {.size = sizeof to, .path = path};
    hdx_output *output;
    REQUIRE(hdx_output_open(&env, &to, HDX_OUTPUT_WHOLE, &output, &err) == HDX_OK);
    hdx_put_text(&hdx_output_sink(output)->bytes, text);
    REQUIRE(hdx_sink_flush(hdx_output_sink(output), &err) == HDX_OK);
    return output;
}

static void write_file(const char *path, const char *text)
{
    REQUIRE(hdx_output_close(begin_writing(path, text), HDX_OK, &err) == HDX_OK);
}

static bool file_holds(const hdx_file *file, const char *text)
{
    char content[64] = "";
    return file->size == strlen(text) &&
           hdx_file_read(file, 0, content, strlen(text), &err) == HDX_OK &&
           strcmp(content, text) == 0;
}

static bool holds(const char *path, const char *text)
{
    hdx_file file;
    const bool is_right =
        hdx_file_open(&env, path, &file, &err) == HDX_OK && file_holds(&file, text);
    hdx_file_close(&env, &file);
    return is_right;
}

static void a_file_is_replaced_in_one_step_or_not_at_all(void)
{
    write_file(FOREIGN, "old\r\n\x1a");
    hdx_output *output = begin_writing(FOREIGN, "discarded");
    REQUIRE(holds(FOREIGN, "old\r\n\x1a"));
    REQUIRE(hdx_output_close(output, HDX_ERR_CANCELLED, &err) == HDX_ERR_CANCELLED);
    REQUIRE(holds(FOREIGN, "old\r\n\x1a") && entries_in(".") == 1);

    hdx_file reading;
    REQUIRE(hdx_file_open(&env, FOREIGN, &reading, &err) == HDX_OK);
    write_file(FOREIGN, "new");
    REQUIRE(holds(FOREIGN, "new") && file_holds(&reading, "old\r\n\x1a"));
    hdx_file_close(&env, &reading);
    REQUIRE(entries_in(".") == 1 && hdx_remove(FOREIGN) == 0);
}

static bool is_foreign(void *result, const char *name, bool is_link)
{
    return *(bool *)result = strcmp(name, FOREIGN) == 0 && !is_link;
}

static void paths_may_be_long_and_foreign(void)
{
    enum {
        DEPTH = 24
    };
    static char folders[DEPTH + 1][HDX_MAX_PATH] = {"."};
    for (int i = 0; i < DEPTH; i++)
        REQUIRE(hdx_make_private_directory(folders[i], folders[i + 1]) == 0);
    char path[2 * HDX_MAX_PATH];
    REQUIRE(snprintf(path, sizeof path, "%s/%s", folders[DEPTH], FOREIGN) > 300);
    write_file(path, "deep");
    REQUIRE(holds(path, "deep"));
    bool was_listed = false;
    REQUIRE(hdx_list_directory(folders[DEPTH], is_foreign, &was_listed) == 0 && was_listed);
    REQUIRE(hdx_remove(path) == 0);
    for (int i = DEPTH; i > 0; i--)
        REQUIRE(hdx_remove_directory(folders[i]) == 0);
}

static void files_are_told_apart(void)
{
    write_file("a", "same");
    write_file("b", "same");
    REQUIRE(hdx_is_same_file("a", "./a") && !hdx_is_same_file("a", "b"));
    char real[HDX_MAX_PATH];
    REQUIRE(hdx_real_path("a", real) == 0 && real[1] && hdx_is_same_file("a", real));
    hdx_file_info info;
    REQUIRE(hdx_examine("c", &info) == ENOENT && info.type == HDX_NO_FILE);
    REQUIRE(hdx_examine(".", &info) == 0 && info.type == HDX_DIRECTORY);
    REQUIRE(hdx_examine("/dev/null", &info) == 0 && info.type == HDX_OTHER_FILE);
    int fd;
    REQUIRE(hdx_open("a", HDX_OPEN_NEW, &fd) == EEXIST && fd == -1);
    REQUIRE(hdx_remove("a") == 0 && hdx_remove("b") == 0);
}

static void a_scratch_file_passes_4_gib_and_leaves_nothing(void)
{
    const uint64_t offset = UINT64_C(5) << 30;
    int fd;
    char byte = 0;
    REQUIRE(hdx_scratch_open(&env, &fd, &err) == HDX_OK);
    REQUIRE(hdx_write_all(fd, offset, "x", 1) == 0);
    REQUIRE(hdx_read_all(fd, offset, &byte, 1) == 0 && byte == 'x');
    REQUIRE(hdx_read_all(fd, offset + 1, &byte, 1) == ENODATA);
    REQUIRE(hdx_close(fd) == 0 && entries_in(".") == 0);
}

static void the_resident_size_follows_what_is_touched(void)
{
    const size_t size = 64 * HDX_MIB;
    const uint64_t before = hdx_resident_size();
    volatile char *block = malloc(size);
    REQUIRE(block && before > 0);
    for (size_t at = 0; at < size; at += HDX_KIB)
        block[at] = 1;
    REQUIRE(hdx_resident_size() > before + size / 4 * 3);
    REQUIRE(hdx_available_memory() > size && hdx_available_memory() < UINT64_MAX);
    free((void *)block);
}

static hdx_status use_a_deep_stack(void *jobs_done, unsigned worker, size_t job, hdx_error *why)
{
    (void)worker, (void)why;
    volatile char room[HDX_MIB];
    for (size_t at = sizeof room; at; at -= HDX_KIB)
        room[at - 1] = 1;
    ((char *)jobs_done)[job] = room[sizeof room - 1];
    return HDX_OK;
}

static void threads_have_room_on_their_stacks(void)
{
    char jobs_done[1000] = {0};
    REQUIRE(hdx_core_count() > 0);
    REQUIRE(hdx_parallel_for(&env, 4, sizeof jobs_done, use_a_deep_stack, jobs_done, &err) ==
            HDX_OK);
    REQUIRE(!memchr(jobs_done, 0, sizeof jobs_done));
}

static void utf16_becomes_utf8(void)
{
    char text[16] = "";
    size_t room = sizeof text;
    REQUIRE(hdx_convert_utf16("\x03\xb1\x65\xe5\xd8\x3d\xde\x00", 8, true, text, &room) == 0);
    REQUIRE(room == strlen(FOREIGN) && strcmp(text, FOREIGN) == 0);
    room = 4;
    REQUIRE(hdx_convert_utf16("\xb1\x03\xe5\x65", 4, false, text, &room) == E2BIG && room == 2);
    room = sizeof text;
    REQUIRE(hdx_convert_utf16("\x3d\xd8\x41\x00", 4, false, text, &room) == EILSEQ);
}

/* (2^64 - 1)^2 is 2^128 - 2^65 + 1. */
static void products_are_whole(void)
{
    const hdx_u128 square = hdx_multiply_wide(UINT64_MAX, UINT64_MAX);
    REQUIRE(square.high == UINT64_MAX - 1 && square.low == 1);
    REQUIRE(hdx_multiply_divide(UINT64_C(999999999999999989), 1000000000039, 5, 1000000000039) ==
            UINT64_C(999999999999999989));
}

static char words[][16] = {"", "two words", "\"quoted\"", "ends in \\", "a\\\"b\\c", "*", FOREIGN};

static int act_as_child(int argc, char **argv)
{
    REQUIRE(argc == 1 + HDX_COUNT_OF(words));
    for (int i = 1; i < argc; i++)
        REQUIRE(strcmp(argv[i], words[i - 1]) == 0);
    const char *setting = getenv("PORT_SETTING");
    REQUIRE(setting && strcmp(setting, FOREIGN) == 0);
    return CHILD_STATUS;
}

static void a_child_gets_its_words_and_gives_its_status(char *program)
{
    char *argv[2 + HDX_COUNT_OF(words)] = {program};
    for (size_t i = 0; i < HDX_COUNT_OF(words); i++)
        argv[1 + i] = words[i];
    write_file("what a wildcard would match", "");
    REQUIRE(hdx_start_child(argv, "PORT_SETTING", FOREIGN) == 0);
    int status;
    REQUIRE(hdx_wait_for_child(100000, &status) && status == CHILD_STATUS);
}

int main(int argc, char **argv)
{
    hdx_program_start();
    if (argc > 1)
        return act_as_child(argc, argv);
    a_file_is_replaced_in_one_step_or_not_at_all();
    paths_may_be_long_and_foreign();
    files_are_told_apart();
    a_scratch_file_passes_4_gib_and_leaves_nothing();
    the_resident_size_follows_what_is_touched();
    threads_have_room_on_their_stacks();
    utf16_becomes_utf8();
    products_are_whole();
    /* A program under qemu cannot start another of its kind. */
    if (!getenv("PORT_IS_EMULATED"))
        a_child_gets_its_words_and_gives_its_status(argv[0]);
    return puts("done") < 0;
}
