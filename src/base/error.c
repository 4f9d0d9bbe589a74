#include "base/error.h"

#include "port/libc.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *hdx_version(void)
{
    return HDX_VERSION;
}

const char *hdx_status_text(hdx_status status)
{
    static const char *const texts[] = {
        [HDX_OK] = "done",
        [HDX_END] = "no more items",
        [HDX_NOT_FOUND] = "not found",
        [HDX_ERR_USAGE] = "wrong usage",
        [HDX_ERR_MEMORY] = "out of memory",
        [HDX_ERR_IO] = "system error",
        [HDX_ERR_FORMAT] = "wrong kind of file",
        [HDX_ERR_CORRUPT] = "damaged file",
        [HDX_ERR_VERSION] = "unsupported version",
        [HDX_ERR_SYMBOLS] = "cannot symbolize",
        [HDX_ERR_INCOMPATIBLE] = "incompatible data",
        [HDX_ERR_LIMIT] = "limit exceeded",
        [HDX_ERR_CANCELLED] = "cancelled",
    };
    return (size_t)status < sizeof texts / sizeof *texts ? texts[status] : "unknown status";
}

HDX_PRINTF(3, 0) static void append_list(char *text, size_t size, const char *format, va_list args)
{
    const size_t used = strlen(text);
    (void)vsnprintf(text + used, size - used, format, args);
}

HDX_PRINTF(3, 4) static void append(char *text, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    append_list(text, size, format, args);
    va_end(args);
}

static void append_place(hdx_error *err)
{
    char *text = err->message;
    const size_t size = sizeof err->message;
    if (err->section[0] && err->offset != HDX_NO_OFFSET)
        append(text, size, " (%s, offset %" PRIu64 ")", err->section, err->offset);
    else if (err->section[0])
        append(text, size, " (%s)", err->section);
    else if (err->offset != HDX_NO_OFFSET)
        append(text, size, " (offset %" PRIu64 ")", err->offset);
}

void hdx_error_set(hdx_error *err, hdx_status status, const char *file, const char *section,
                   uint64_t offset, const char *format, ...)
{
    if (!err)
        return;
    /* The arguments may point into `err`. */
    hdx_error fresh = {.status = status, .offset = offset};
    if (section)
        append(fresh.section, sizeof fresh.section, "%s", section);
    if (file) {
        append(fresh.file, sizeof fresh.file, "%s", file);
        append(fresh.message, sizeof fresh.message, "%s: ", fresh.file);
    }
    va_list args;
    va_start(args, format);
    append_list(fresh.message, sizeof fresh.message, format, args);
    va_end(args);
    append_place(&fresh);
    *err = fresh;
}

void hdx_error_set_system(hdx_error *err, int code, const char *file, const char *action)
{
    char text[128];
    hdx_error_set(err, HDX_ERR_IO, file, NULL, HDX_NO_OFFSET, "cannot %s: %s", action,
                  hdx_describe_errno(code, text, sizeof text));
    if (err)
        err->system_error = code;
    if (code == EMFILE)
        hdx_error_hint(err, "raise the limit on open files (ulimit -n), or use fewer threads");
}

void hdx_error_hint(hdx_error *err, const char *format, ...)
{
    if (!err)
        return;
    va_list args;
    va_start(args, format);
    (void)vsnprintf(err->hint, sizeof err->hint, format, args);
    va_end(args);
}

hdx_status hdx_error_blame(hdx_error *err, hdx_status status, const char *file)
{
    if (!hdx_failed(status) || !err || !file || err->file[0])
        return status;
    char message[sizeof err->message] = "";
    append(err->file, sizeof err->file, "%s", file);
    append(message, sizeof message, "%s: %s", err->file, err->message);
    memcpy(err->message, message, sizeof message);
    return status;
}

hdx_status hdx_error_copy(hdx_error *err, const hdx_error *from)
{
    if (err && err != from)
        *err = *from;
    return from->status;
}
