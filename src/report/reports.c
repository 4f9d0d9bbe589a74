/* The reports of the API. Each opens the output and the profiles, and lets their kinds write. */
#include "report/heap/reports.h"

#include "input/inputs.h"
#include "report/functions/against.h"
#include "report/functions/reports.h"
#include "report/profile.h"

typedef struct task task;

/* One report, for each kind of profile. */
typedef struct command {
    const char *name;
    uint32_t formats;
    hdx_json_style style;
    hdx_status (*prepare)(task *self, hdx_error *err); /* may be NULL */
    hdx_status (*of_heap)(task *self, hdx_error *err);
    hdx_status (*of_functions)(task *self, hdx_error *err);
} command;

struct task {
    const command *command;
    hdx_report report;
    hdx_profile profile;
    uint32_t kinds; /* those to tell of */

    const hdx_inputs *other; /* the profile from before, or the build */
    hdx_profile before;
    hdx_against against;
    hdx_diff_summary difference;
    hdx_check_summary match;
};

/* In JSON, the heap profile's object gets a member for the other kind. */
static hdx_status write_both(task *self, hdx_error *err)
{
    hdx_report *report = &self->report;
    hdx_json document = {0};
    if (hdx_report_is_json(report)) {
        hdx_json_begin(&document, report, self->command->name, self->command->style);
        report->document = &document;
    }
    hdx_status status = self->command->of_heap(self, err);
    if (status == HDX_OK) {
        hdx_put_text(report->out, report->document ? "" : "\n");
        hdx_json_object(&document, self->profile.functions->kind->name);
        status = self->command->of_functions(self, err);
        hdx_json_end_object(&document);
    }
    hdx_json_end(&document);
    report->document = NULL;
    return status;
}

static hdx_status write_kinds(task *self, hdx_error *err)
{
    if (!(self->kinds & HDX_HEAP_BIT))
        return self->command->of_functions(self, err);
    if (self->kinds != HDX_HEAP_BIT && HDX_FORMATS_TO_READ >> self->report.options.format & 1)
        return write_both(self, err);
    if (self->kinds != HDX_HEAP_BIT)
        hdx_note(self->report.env, hdx_profile_name(&self->profile),
                 "ask for them with hdx_report_options.kinds",
                 "this format holds one kind of profile, so the counters are left out");
    self->kinds = HDX_HEAP_BIT;
    return self->command->of_heap(self, err);
}

static hdx_status run(task *self, const hdx_inputs *inputs, const hdx_destination *destination,
                      const hdx_report_options *options, hdx_error *err)
{
    hdx_report *report = &self->report;
    hdx_status status =
        hdx_report_open(report, inputs, destination, options, self->command->formats, err);
    if (status == HDX_OK)
        status = hdx_profile_open(&self->profile, report, inputs, false, err);
    self->kinds = self->profile.kinds;
    if (status == HDX_OK && self->command->prepare)
        status = self->command->prepare(self, err);
    if (status == HDX_OK)
        status = write_kinds(self, err);
    hdx_against_close(&self->against);
    hdx_profile_close(&self->before);
    hdx_profile_close(&self->profile);
    return hdx_report_close(report, status, err);
}

static hdx_status top_of_heap(task *self, hdx_error *err)
{
    return hdx_heap_top(&self->report, &self->profile.heap, err);
}

static hdx_status top_of_functions(task *self, hdx_error *err)
{
    return hdx_functions_top(&self->report, self->profile.functions, err);
}

hdx_status hdx_report_top(const hdx_inputs *inputs, const hdx_destination *destination,
                          const hdx_report_options *options, hdx_error *err)
{
    static const command top = {"top", HDX_FORMATS_TO_READ, HDX_JSON_INDENTED,
                                NULL,  top_of_heap,         top_of_functions};
    return run(&(task){.command = &top}, inputs, destination, options, err);
}

static void warn_of_lone_kind(const task *self, const hdx_profile *side)
{
    if (side->kinds != self->kinds)
        hdx_warn(self->report.env, hdx_profile_name(side), NULL,
                 "only this side has %s, which the comparison leaves out",
                 hdx_kind_phrase(side->kinds & ~self->kinds));
}

static hdx_status open_before(task *self, hdx_error *err)
{
    HDX_TRY(hdx_profile_open(&self->before, &self->report, self->other, false, err));
    self->kinds &= self->before.kinds;
    if (self->kinds == 0) {
        hdx_error_set(err, HDX_ERR_INCOMPATIBLE, hdx_profile_name(&self->profile), NULL,
                      HDX_NO_OFFSET, "%s cannot be compared with %s",
                      hdx_kind_phrase(self->profile.kinds), hdx_kind_phrase(self->before.kinds));
        hdx_error_hint(err, "name two profiles of one kind; 'heapdex info' tells each one's");
        return HDX_ERR_INCOMPATIBLE;
    }
    warn_of_lone_kind(self, &self->before);
    warn_of_lone_kind(self, &self->profile);
    return HDX_OK;
}

static hdx_status diff_of_heap(task *self, hdx_error *err)
{
    return hdx_heap_diff(&self->report, &self->before.heap, &self->profile.heap, &self->difference,
                         err);
}

static hdx_status diff_of_functions(task *self, hdx_error *err)
{
    return hdx_functions_diff(&self->report, self->before.functions, self->profile.functions,
                              &self->difference, err);
}

hdx_status hdx_report_diff(const hdx_inputs *before, const hdx_inputs *after,
                           const hdx_destination *destination, const hdx_report_options *options,
                           hdx_diff_summary *summary, hdx_error *err)
{
    static const command diff = {"diff",
                                 HDX_FORMATS_TO_READ | 1 << HDX_REPORT_HTML,
                                 HDX_JSON_INDENTED,
                                 open_before,
                                 diff_of_heap,
                                 diff_of_functions};
    task self = {.command = &diff, .other = before};
    HDX_TRY(hdx_guard_output(before, destination, err));
    HDX_TRY(run(&self, after, destination, options, err));
    self.difference.kinds = self.kinds;
    hdx_results_copy(summary, &self.difference, sizeof self.difference);
    return HDX_OK;
}

/* Of two kinds that were not asked for, one is left out if the build cannot tell of it. */
static hdx_status open_build(task *self, hdx_error *err)
{
    if (!self->profile.functions)
        return HDX_OK;
    const bool may_choose = self->kinds & HDX_HEAP_BIT && !self->report.options.kinds;
    const char *name = hdx_profile_name(&self->profile);
    hdx_error why;
    const hdx_status status =
        hdx_against_open(&self->against, self->profile.functions, self->other, &why);
    if (status == HDX_ERR_SYMBOLS && may_choose) {
        hdx_warn(self->report.env, name, why.hint, "its counters are not checked: %s", why.message);
        self->kinds = HDX_HEAP_BIT;
    } else if (status != HDX_OK) {
        return hdx_error_copy(err, &why);
    } else if (may_choose && self->against.binaries->binaries.count == 0) {
        hdx_warn(self->report.env, name, NULL,
                 "its heap profile is not checked: that takes a binary");
        self->kinds &= ~HDX_HEAP_BIT;
    }
    self->other = self->against.binaries;
    return HDX_OK;
}

static hdx_status check_of_heap(task *self, hdx_error *err)
{
    return hdx_heap_check(&self->report, &self->profile.heap, self->other, &self->match, err);
}

static hdx_status check_of_functions(task *self, hdx_error *err)
{
    return hdx_functions_check(&self->report, self->profile.functions, self->profile.heap.inputs,
                               self->against.build, &self->match, err);
}

hdx_status hdx_report_check(const hdx_inputs *inputs, const hdx_inputs *build,
                            const hdx_destination *destination, const hdx_report_options *options,
                            hdx_check_summary *summary, hdx_error *err)
{
    static const command check = {"check",    HDX_FORMATS_TO_READ, HDX_JSON_INDENTED,
                                  open_build, check_of_heap,       check_of_functions};
    if (build->binaries.count == 0 && build->list.count == 0)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "there is no binary or profile to check against");
    task self = {.command = &check, .other = build};
    HDX_TRY(hdx_guard_output(build, destination, err));
    HDX_TRY(run(&self, inputs, destination, options, err));
    self.match.kinds = self.kinds;
    hdx_results_copy(summary, &self.match, sizeof self.match);
    return HDX_OK;
}

static hdx_status export_of_heap(task *self, hdx_error *err)
{
    return hdx_heap_export(&self->report, &self->profile.heap, err);
}

static hdx_status export_of_functions(task *self, hdx_error *err)
{
    return hdx_functions_export(&self->report, self->profile.functions, err);
}

hdx_status hdx_report_export(const hdx_inputs *inputs, const hdx_destination *destination,
                             const hdx_report_options *options, hdx_error *err)
{
    static const command export = {"export", HDX_FORMATS_TO_EXPORT, HDX_JSON_COMPACT,
                                   NULL,     export_of_heap,        export_of_functions};
    return run(&(task){.command = &export}, inputs, destination, options, err);
}
