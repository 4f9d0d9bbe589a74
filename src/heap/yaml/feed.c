#include "heap/yaml/feed.h"

#define PIECE_SIZE (64 * HDX_KIB)
#define ANCHOR_PREFIX "_-"

enum {
    MAX_LINES = 1 << 15,
    MAX_LINE_SIZE = 256
};

static hdx_status stop_shortening(hdx_yaml_feed *feed, hdx_error *err)
{
    feed->may_shorten = false;
    if (!hdx_yaml_feed_has_shortened(feed))
        return HDX_OK;
    return hdx_fail(err, HDX_ERR_CORRUPT, feed->file->name, "must be read as it is");
}

hdx_status hdx_yaml_feed_check(hdx_yaml_feed *feed, hdx_bytes text, hdx_error *err)
{
    if (feed->may_shorten &&
        hdx_find_bytes(text.data, text.size, ANCHOR_PREFIX, strlen(ANCHOR_PREFIX)))
        return stop_shortening(feed, err);
    return HDX_OK;
}

/* Whether `node`, the rest of a line, is one flat mapping of plain words, and at most a comment. */
static bool is_whole_mapping(hdx_bytes node)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.,: ";
    char text[MAX_LINE_SIZE];
    memcpy(text, node.data, node.size);
    text[node.size - 1] = '\0';
    const char *at = text + 1 + strspn(text + 1, plain);
    if (*at++ != '}')
        return false;
    if (at[0] == ' ' && at[1] == '#')
        while (*at >= ' ' && *at <= '~')
            at++;
    return at + (*at == '\r') == text + node.size - 1;
}

/* The mapping that follows the dash of an item, or nothing. */
static hdx_bytes node_of(hdx_bytes line)
{
    static const char opening[] = "- {";
    size_t indent = 0;
    while (line.data[indent] == ' ')
        indent++;
    const size_t start = indent + strlen("- ");
    if (line.size >= MAX_LINE_SIZE || line.size <= start + 1 ||
        memcmp(line.data + indent, opening, strlen(opening)) != 0)
        return (hdx_bytes){0};
    return (hdx_bytes){line.data + start, line.size - start};
}

static void put_name(hdx_buffer *out, hdx_bytes before, char sigil, uint32_t id)
{
    hdx_put_bytes(out, before.data, before.size);
    hdx_put_u8(out, (uint8_t)sigil);
    hdx_put_text(out, ANCHOR_PREFIX);
    for (; id; id /= 16)
        hdx_put_u8(out, (uint8_t)('a' + id % 16));
}

/* `line` ends with its line feed. */
static hdx_status pass_line(hdx_yaml_feed *feed, hdx_bytes line, hdx_error *err)
{
    hdx_buffer *out = &feed->ready;
    const hdx_bytes node = feed->may_shorten ? node_of(line) : (hdx_bytes){0};
    const hdx_bytes dash = {line.data, line.size - node.size};
    uint32_t id = node.size ? hdx_set_find(&feed->lines, node.data, node.size) : HDX_NO_ID;
    if (id != HDX_NO_ID) {
        put_name(out, dash, '*', id);
        hdx_put_u8(out, '\n');
        return HDX_OK;
    }
    HDX_TRY(hdx_yaml_feed_check(feed, line, err));
    if (feed->may_shorten && node.size && hdx_set_count(&feed->lines) < MAX_LINES &&
        is_whole_mapping(node)) {
        HDX_TRY(hdx_set_add(out->env, &feed->lines, node.data, node.size, &id, err));
        put_name(out, dash, '&', id);
        hdx_put_u8(out, ' ');
        line = node;
    }
    hdx_put_bytes(out, line.data, line.size);
    return HDX_OK;
}

/* Passes on the whole lines of the next piece, or else all of it. */
static hdx_status refill(hdx_yaml_feed *feed, hdx_error *err)
{
    const size_t size = (size_t)HDX_MIN(PIECE_SIZE, feed->file->size - feed->offset);
    uint8_t *piece = hdx_buffer_reserve(&feed->piece, PIECE_SIZE);
    if (!piece)
        return hdx_fail_memory(err);
    HDX_TRY(hdx_file_read(feed->file, feed->offset, piece, size, err));
    if (feed->offset == 0 && size && piece[0] >= 0xfe) /* UTF-16 */
        feed->may_shorten = false;

    feed->ready.size = feed->given = 0;
    size_t done = 0;
    for (const uint8_t *end; (end = memchr(piece + done, '\n', size - done));) {
        const hdx_bytes line = {piece + done, (size_t)(end + 1 - piece) - done};
        HDX_TRY(pass_line(feed, line, err));
        done += line.size;
    }
    if (done == 0) {
        HDX_TRY(size == PIECE_SIZE ? stop_shortening(feed, err)
                                   : hdx_yaml_feed_check(feed, (hdx_bytes){piece, size}, err));
        hdx_put_bytes(&feed->ready, piece, size);
    }
    feed->offset += done ? done : size;
    return hdx_buffer_check(&feed->ready, err);
}

hdx_status hdx_yaml_feed_read(hdx_yaml_feed *feed, uint8_t *into, size_t room, size_t *size,
                              hdx_error *err)
{
    if (feed->given == feed->ready.size) {
        HDX_TRY(hdx_check_cancelled(feed->ready.env, err));
        HDX_TRY(refill(feed, err));
    }
    *size = HDX_MIN(room, feed->ready.size - feed->given);
    memcpy(into, feed->ready.data + feed->given, *size);
    feed->given += *size;
    return HDX_OK;
}

void hdx_yaml_feed_close(hdx_yaml_feed *feed)
{
    hdx_set_free(feed->ready.env, &feed->lines);
    hdx_buffer_free(&feed->piece);
    hdx_buffer_free(&feed->ready);
}
