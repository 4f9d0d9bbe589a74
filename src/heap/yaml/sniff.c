#include "heap/yaml/yaml.h"

#include "base/text.h"

static bool is_preamble(const char *line)
{
    return !line[0] || line[0] == '#' || line[0] == '%' || strcmp(line, "{") == 0;
}

bool hdx_yaml_sniff(hdx_bytes head)
{
    hdx_lines lines = hdx_lines_of(hdx_scan_bytes(head, NULL, 0));
    bool has_marker = false;
    char room[128];
    for (const char *line; (line = hdx_next_line(&lines, room, sizeof room));) {
        if (strcmp(line, "---") == 0 || hdx_begins_with(line, "--- ")) {
            has_marker = true;
        } else if (lines.has_nul || !is_preamble(line)) {
            const char *key = line + strspn(line, "{ \"'");
            if (hdx_begins_with(key, "MemprofProfile:")) /* LLVM's listing of a raw profile */
                return false;
            return has_marker || hdx_begins_with(key, "HeapProfileRecords") ||
                   hdx_begins_with(key, "DataAccessProfiles");
        }
    }
    return has_marker || head.size >= HDX_YAML_HEAD_SIZE;
}
