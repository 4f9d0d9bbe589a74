#include "report/functions/info.h"

#include "report/functions/print.h"

void hdx_function_census_add(hdx_function_census *census, const hdx_counted_function *function)
{
    hdx_function_totals_add(&census->totals, &function->figures);
    census->by_heat[function->figures.heat]++;
}

void hdx_function_census_json(const hdx_function_census *census, const hdx_function_source *source,
                              hdx_json *json)
{
    hdx_json_heat_thresholds(json, source);
    hdx_json_integer_or_null(json, "hot_functions", source->has_thresholds,
                             census->by_heat[HDX_HEAT_HOT]);
    hdx_json_integer_or_null(json, "cold_functions", source->has_thresholds,
                             census->by_heat[HDX_HEAT_COLD]);
}

void hdx_function_census_facts(const hdx_function_census *census, const hdx_function_source *source,
                               hdx_buffer *out)
{
    const uint64_t hot = census->by_heat[HDX_HEAT_HOT], cold = census->by_heat[HDX_HEAT_COLD];
    if (!source->has_thresholds)
        return;
    hdx_put_fact(out, "hot", "%s function%s, with a count of %s or more",
                 hdx_grouped_text(hot).text, hdx_plural(hot),
                 hdx_grouped_text(source->hot_threshold).text);
    hdx_put_fact(out, "cold", "%s function%s, with no count above %s", hdx_grouped_text(cold).text,
                 hdx_plural(cold), hdx_grouped_text(source->cold_threshold).text);
}

void hdx_put_share_fact(hdx_buffer *out, const char *label, uint64_t all, uint64_t part,
                        const char *verb)
{
    hdx_put_fact(out, label, "%s, of which %s %s (%s)", hdx_grouped_text(all).text,
                 hdx_grouped_text(part).text, verb, hdx_match_text(part, HDX_MAX(all, 1)).text);
}

void hdx_json_flags(hdx_json *json, const hdx_flag_name *names, size_t count, uint64_t flags)
{
    for (size_t i = 0; i < count; i++)
        if (flags & names[i].bit)
            hdx_json_text(json, NULL, names[i].name);
}

void hdx_put_flags(hdx_buffer *out, const hdx_flag_name *names, size_t count, uint64_t flags)
{
    for (size_t i = 0; i < count; i++)
        if (flags & names[i].bit)
            hdx_put_format(out, ", %s", names[i].name);
}

hdx_build_id_text hdx_build_id_at(const hdx_function_source *source, size_t index)
{
    hdx_build_id_text hex;
    const hdx_build_id *id = &source->build_ids[index];
    (void)hdx_hex(hex.text, sizeof hex.text, (hdx_bytes){id->bytes, id->length});
    return hex;
}

void hdx_json_build_ids(const hdx_function_source *source, hdx_json *json)
{
    hdx_json_array(json, "build_ids");
    for (size_t i = 0; source && i < source->build_id_count; i++)
        hdx_json_text(json, NULL, hdx_build_id_at(source, i).text);
    hdx_json_end_array(json);
}
