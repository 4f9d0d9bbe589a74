#include "binary/needed.h"

#include "base/set.h"
#include "base/text.h"
#include "binary/elf_file.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_LIBRARIES = 1024
};

static const char usual_folders[] = "$ORIGIN:/usr/local/lib:/usr/lib/x86_64-linux-gnu:/usr/lib/"
                                    "aarch64-linux-gnu:/usr/lib64:/usr/lib:"
                                    "/lib/x86_64-linux-gnu:/lib/aarch64-linux-gnu:/lib64:/lib";

typedef struct search {
    const hdx_env *env;
    hdx_binaries *found;
    hdx_set names; /* that were sought */
    hdx_buffer path;
} search;

/* Leaves the path in `self->path`. `user` is the file that needs the library. */
static bool is_among(search *self, const char *folders, const char *user, const char *name)
{
    for (size_t length; folders && *folders; folders += length + (folders[length] != '\0')) {
        length = strcspn(folders, ":");
        const size_t origin = hdx_begins_with(folders, "$ORIGIN")     ? strlen("$ORIGIN")
                              : hdx_begins_with(folders, "${ORIGIN}") ? strlen("${ORIGIN}")
                                                                      : 0;
        const char *slash = strrchr(user, '/');
        self->path.size = 0;
        if (origin)
            hdx_put_format(&self->path, "%.*s", slash ? (int)(slash - user) : 1,
                           slash ? user : ".");
        hdx_put_format(&self->path, "%.*s/%s", (int)(length - origin), folders + origin, name);
        if (access(hdx_buffer_text(&self->path), R_OK) == 0)
            return true;
    }
    return false;
}

static hdx_status seek(search *self, const char *own_folders, const char *user, const char *name,
                       hdx_error *err)
{
    const uint32_t sought = hdx_set_count(&self->names);
    uint32_t id;
    HDX_TRY(hdx_set_add(self->env, &self->names, name, strlen(name), &id, err));
    if (id < sought || id >= MAX_LIBRARIES ||
        !(is_among(self, getenv("LD_LIBRARY_PATH"), user, name) ||
          is_among(self, own_folders, user, name) || is_among(self, usual_folders, user, name) ||
          (name[0] == '/' && is_among(self, "/", user, name + 1))))
        return hdx_buffer_check(&self->path, err);
    HDX_TRY(hdx_vec_reserve(self->env, &self->found->list, self->found->list.count + 1, err));
    char *path = hdx_copy_text(self->env, hdx_buffer_text(&self->path));
    if (!path)
        return hdx_fail_memory(err);
    self->found->list.items[self->found->list.count++] = (hdx_binary){.path = path};
    return HDX_OK;
}

static hdx_status seek_needs(search *self, const hdx_elf *elf, hdx_error *err)
{
    Elf_Scn *section = hdx_elf_find_section(elf, ".dynamic");
    GElf_Shdr header;
    Elf_Data *data = section && gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    const char *folders = NULL;
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)
            folders = elf_strptr(elf->handle, header.sh_link, entry.d_un.d_val);
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
        const char *name = entry.d_tag == DT_NEEDED
                               ? elf_strptr(elf->handle, header.sh_link, entry.d_un.d_val)
                               : NULL;
        if (name)
            HDX_TRY(seek(self, folders, elf->file.name, name, err));
    }
    return HDX_OK;
}

/* `library` is its place among those found, or SIZE_MAX. */
static hdx_status visit(search *self, const char *path, size_t library, hdx_error *err)
{
    hdx_elf elf;
    hdx_status status = hdx_elf_open(self->env, path, &elf, NULL);
    if (status == HDX_OK) {
        const hdx_bytes id = hdx_elf_build_id(&elf);
        if (library != SIZE_MAX && id.size && id.size <= HDX_MAX_BUILD_ID_LENGTH) {
            memcpy(self->found->list.items[library].build_id, id.data, id.size);
            self->found->list.items[library].build_id_length = id.size;
        }
        status = seek_needs(self, &elf, NULL);
    }
    hdx_elf_close(self->env, &elf);
    return status == HDX_ERR_MEMORY ? hdx_fail_memory(err) : HDX_OK;
}

hdx_status hdx_find_needed(const hdx_binaries *binaries, hdx_binaries *needed, hdx_error *err)
{
    *needed = (hdx_binaries){.env = binaries->env};
    search self = {.env = binaries->env, .found = needed, .path.env = binaries->env};
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < HDX_MIN(binaries->list.count, (size_t)MAX_LIBRARIES) && status == HDX_OK;
         i++)
        status = visit(&self, binaries->list.items[i].path, SIZE_MAX, err);
    for (size_t i = 0; i < needed->list.count && status == HDX_OK; i++)
        status = visit(&self, needed->list.items[i].path, i, err);
    hdx_set_free(self.env, &self.names);
    hdx_buffer_free(&self.path);
    return status;
}
