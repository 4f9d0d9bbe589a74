#include "heap/transform/prune_places.h"

static bool is_same_place(hdx_frame a, hdx_frame b)
{
    return a.function == b.function && a.line_offset == b.line_offset && a.column == b.column;
}

/* In a sorted catalog, the inline twin of a frame comes right after it. */
static uint64_t place_of(const hdx_catalog *catalog, uint32_t frame)
{
    const bool is_twin = frame > 0 && is_same_place(hdx_catalog_frame(catalog, frame - 1),
                                                    hdx_catalog_frame(catalog, frame));
    return is_twin ? frame : (uint64_t)frame + 1;
}

static void put_chain(hdx_places *places, const hdx_catalog *catalog, hdx_chain chain)
{
    for (size_t i = 0; i < chain.length; i++) {
        uint8_t key[sizeof(uint64_t)];
        hdx_store_key64(key, place_of(catalog, chain.frames[i]));
        hdx_put_bytes(&places->paths, key + sizeof key - places->width, places->width);
    }
}

hdx_status hdx_places_init(hdx_places *places, const hdx_env *env, const hdx_catalog *catalog,
                           hdx_error *err)
{
    *places = (hdx_places){.env = env, .width = 1, .paths.env = env};
    while ((uint64_t)hdx_set_count(&catalog->frames) >> (8 * places->width))
        places->width++;
    (void)hdx_buffer_reserve(&places->paths, 1); /* so that an empty path has an address */
    for (uint32_t chain = 0; chain < hdx_set_count(&catalog->chains); chain++) {
        HDX_TRY(hdx_vec_push(env, &places->starts, places->paths.size, err));
        put_chain(places, catalog, hdx_catalog_chain(catalog, chain));
    }
    HDX_TRY(hdx_vec_push(env, &places->starts, places->paths.size, err));
    return hdx_buffer_check(&places->paths, err);
}

void hdx_places_free(hdx_places *places)
{
    hdx_buffer_free(&places->paths);
    hdx_vec_free(places->env, &places->starts);
}

static hdx_bytes path_of(const hdx_places *places, size_t chain)
{
    const size_t *start = &places->starts.items[chain];
    return (hdx_bytes){places->paths.data + start[0], start[1] - start[0]};
}

static bool put_within(hdx_buffer *out, hdx_bytes path, size_t *room)
{
    const size_t size = HDX_MIN(path.size, *room);
    hdx_put_bytes(out, path.data, size);
    *room -= size;
    return size == path.size;
}

bool hdx_places_put_path(const hdx_places *places, const hdx_stack *stack, hdx_buffer *out)
{
    size_t room = HDX_MAX_PLACES * places->width;
    bool fits = put_within(out, path_of(places, stack->site), &room);
    for (uint32_t i = stack->caller_count; fits && i > 0; i--)
        fits = put_within(out, path_of(places, stack->callers[i - 1]), &room);
    hdx_put_zeros(out, places->width);
    return fits;
}

typedef struct site {
    hdx_bytes path;
    size_t chain;
    size_t parent; /* the nearest site that begins this one, or SIZE_MAX */
    uint8_t above, below;
} site;

typedef HDX_VEC(site) site_vec;

static int compare_sites(const void *a, const void *b)
{
    return hdx_bytes_compare(((const site *)a)->path, ((const site *)b)->path);
}

static bool begins(hdx_bytes prefix, hdx_bytes path)
{
    return prefix.size <= path.size && memcmp(prefix.data, path.data, prefix.size) == 0;
}

/* Sorted, the sites are a forest in preorder. */
static void spread_down(site_vec *sites)
{
    for (size_t i = 0; i < sites->count; i++) {
        site *child = &sites->items[i];
        child->parent = i > 0 ? i - 1 : SIZE_MAX;
        while (child->parent != SIZE_MAX && !begins(sites->items[child->parent].path, child->path))
            child->parent = sites->items[child->parent].parent;
        if (child->parent != SIZE_MAX)
            child->above |= sites->items[child->parent].above;
    }
}

static void spread_up(site_vec *sites, uint8_t *classes)
{
    for (size_t i = sites->count; i > 0; i--) {
        const site *child = &sites->items[i - 1];
        if (child->parent != SIZE_MAX)
            sites->items[child->parent].below |= child->below;
        classes[child->chain] = child->above | child->below;
    }
}

hdx_status hdx_places_spread(const hdx_places *places, uint8_t *classes, hdx_error *err)
{
    const size_t chain_count = places->starts.count - 1;
    site_vec sites = {0};
    hdx_status status = HDX_OK;
    for (size_t chain = 0; status == HDX_OK && chain < chain_count; chain++) {
        const site found = {path_of(places, chain), chain, 0, classes[chain], classes[chain]};
        if (classes[chain])
            status = hdx_vec_push(places->env, &sites, found, err);
    }
    if (status == HDX_OK) {
        hdx_vec_sort(&sites, compare_sites);
        spread_down(&sites);
        spread_up(&sites, classes);
    }
    hdx_vec_free(places->env, &sites);
    return status;
}
