/* Where a job's counters go: into its output, alone or beside the heap profile, or to a file of
   their own. */
#include "merge/job.h"

#include "base/output.h"
#include "counters/read_indexed.h"
#include "counters/text.h"
#include "heap/llvm/layout.h"

enum {
    FIRST_RAW_WITH_SECTION_3 = 10 /* that of clang 19 */
};

static hdx_status read_raw_version(const hdx_env *env, const hdx_input *input, uint32_t *version,
                                   hdx_error *err)
{
    uint8_t room[2 * sizeof(uint64_t)];
    hdx_bytes head = input->data;
    if (!head.data && hdx_is_same_file(input->path, input->path)) {
        hdx_file file;
        HDX_TRY(hdx_file_open(env, input->path, &file, err));
        head = (hdx_bytes){room, HDX_MIN(file.size, sizeof room)};
        const hdx_status status = hdx_file_read(&file, 0, room, head.size, err);
        hdx_file_close(env, &file);
        HDX_TRY(status);
    }
    *version = hdx_profraw_sniff(head) ? hdx_profraw_version(head) : 0;
    return HDX_OK;
}

/* A bad input is left for the merge to complain of. */
hdx_status hdx_find_old_counters(const hdx_inputs *inputs, bool *are_all_old, hdx_error *err)
{
    uint32_t newest = 0;
    for (size_t i = 0; i < inputs->list.count && newest < FIRST_RAW_WITH_SECTION_3; i++) {
        uint32_t version = 0;
        hdx_error why;
        if (read_raw_version(&inputs->env, &inputs->list.items[i], &version, &why) != HDX_OK &&
            !hdx_is_fault_of_input(&inputs->env, &why))
            return hdx_error_copy(err, &why);
        newest = HDX_MAX(newest, version);
    }
    *are_all_old = newest >= HDX_PROFRAW_FIRST_VERSION && newest < FIRST_RAW_WITH_SECTION_3;
    return HDX_OK;
}

static const hdx_destination *own_destination(const hdx_job *job)
{
    return job->counters.choice.options.destination;
}

static bool is_text(const hdx_job *job)
{
    return job->options.format == HDX_FORMAT_PROFTEXT ||
           (job->options.format == HDX_FORMAT_YAML && job->options.like_llvm_profdata);
}

hdx_status hdx_job_admit_counters(const hdx_job *job, const char *name, hdx_error *err)
{
    if (job->is_for_reading || own_destination(job) || is_text(job) ||
        job->options.format == HDX_FORMAT_LLVM)
        return HDX_OK;
    hdx_error_set(err, HDX_ERR_INCOMPATIBLE, name, NULL, HDX_NO_OFFSET,
                  "has PGO counters, for which %s output has no place",
                  hdx_format_name(job->options.format));
    hdx_error_hint(
        err,
        "to keep them: heapdex merge %s INPUT... -o merged.profdata, or add "
        "hdx_pgo_options.destination; hdx_merge_options.drop_pgo_counters leaves them out",
        name);
    return HDX_ERR_INCOMPATIBLE;
}

static uint32_t choose_container(const hdx_job *job, const hdx_pgo_result *result, uint32_t least)
{
    const hdx_pgo_origin origin = job->counters.origin;
    const uint32_t asked = job->options.container_version;
    const uint32_t suited =
        hdx_pgo_choose_container(result, origin, hdx_llvm_last_container(job->options.for_clang));
    if (asked && (asked < suited || !origin.is_all_indexed))
        return asked;
    return HDX_MAX(suited, least);
}

/* A `least` container of 0 stands for text. */
static hdx_status write_counters(hdx_job *job, uint32_t least, hdx_sink *sink, hdx_error *err)
{
    hdx_pgo_collection *all = &job->counters;
    hdx_pgo_result result;
    hdx_layout_cache_clear(&all->layouts);
    hdx_status status = hdx_pgo_settle(&all->store, &all->choice, &result, err);
    if (status == HDX_OK)
        status =
            least ? hdx_pgo_write_indexed(&result, choose_container(job, &result, least), sink, err)
                  : hdx_pgo_write_text(&result, NULL, sink, err);
    job->summary.pgo_functions = result.order.count;
    hdx_vec_free(job->env, &result.order);
    hdx_pgo_store_free(&all->store);
    return status;
}

hdx_status hdx_job_counters_file(hdx_job *job, hdx_file *file, hdx_error *err)
{
    hdx_output *scratch;
    HDX_TRY(hdx_output_open_scratch(job->env, &scratch, err));
    const hdx_status status =
        write_counters(job, HDX_LLVM_FIRST_CONTAINER, hdx_output_sink(scratch), err);
    return hdx_output_read_back(scratch, status, hdx_temp_dir(job->env), file, err);
}

static hdx_status write_apart(hdx_job *job, const char *output, hdx_sink *sink, hdx_error *err)
{
    hdx_output *apart;
    HDX_TRY(hdx_output_open(job->env, own_destination(job), HDX_OUTPUT_WHOLE, &apart, err));
    hdx_status status = write_counters(job, HDX_PGO_SUMMARY_SINCE, hdx_output_sink(apart), err);
    if (status == HDX_OK)
        status = hdx_job_write_heap(job, output, NULL, sink, err);
    return hdx_output_close(apart, status, err);
}

static hdx_status write_alone(hdx_job *job, const char *output, hdx_sink *sink, hdx_error *err)
{
    if (job->heap_inputs)
        hdx_warn(job->env, output, "for its text, merge the heap profiles alone",
                 "the text of counters has no place for the heap profile, which is left out");
    HDX_TRY(write_counters(job, is_text(job) ? 0 : HDX_PGO_SUMMARY_SINCE, sink, err));
    job->summary.format = is_text(job) ? HDX_FORMAT_PROFTEXT : HDX_FORMAT_LLVM;
    job->summary.output_size = hdx_sink_offset(sink);
    return HDX_OK;
}

static hdx_status refuse_front_end_counters(const char *name, hdx_error *err)
{
    hdx_error_set(
        err, HDX_ERR_INCOMPATIBLE, name, NULL, HDX_NO_OFFSET,
        "holds front-end PGO counters, which clang refuses in a file with a heap profile");
    hdx_error_hint(err, "keep two files: heapdex merge INPUT... --counters-output pgo.profdata -o "
                        "heap.profdata && clang -fprofile-instr-use=pgo.profdata "
                        "-fmemory-profile-use=heap.profdata ...");
    return HDX_ERR_INCOMPATIBLE;
}

static hdx_status write_together(hdx_job *job, const char *output, hdx_sink *sink, hdx_error *err)
{
    if (job->counters.first_name && !(job->counters.store.kind & HDX_PGO_IR))
        return refuse_front_end_counters(job->counters.first_name, err);
    hdx_file counters;
    HDX_TRY(hdx_job_counters_file(job, &counters, err));
    const hdx_status status = hdx_job_write_heap(job, output, &counters, sink, err);
    hdx_file_close(job->env, &counters);
    return status;
}

hdx_status hdx_job_write(hdx_job *job, const char *output, hdx_sink *sink, hdx_error *err)
{
    job->summary.pgo_inputs = job->counters.inputs;
    if (job->counters.inputs == 0)
        return hdx_job_write_heap(job, output, NULL, sink, err);
    if (own_destination(job))
        return write_apart(job, output, sink, err);
    if (is_text(job) || job->heap_inputs == 0)
        return write_alone(job, output, sink, err);
    return write_together(job, output, sink, err);
}
