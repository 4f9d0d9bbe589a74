#include "report/functions/label.h"

#include "base/guid.h"
#include "binary/demangle.h"

enum {
    FOCUS = 1,
    IGNORE = 2
};

hdx_status hdx_labeller_open(hdx_labeller *self, const hdx_report *report, hdx_error *err)
{
    *self = (hdx_labeller){.full_names = report->options.full_names,
                           .plain.env = report->env,
                           .text.env = report->env};
    HDX_TRY(hdx_pattern_compile(&self->focus, report->options.focus, err));
    return hdx_pattern_compile(&self->ignore, report->options.ignore, err);
}

hdx_status hdx_labeller_close(hdx_labeller *self, hdx_status status, hdx_error *err)
{
    if (status == HDX_OK && (self->plain.failed || self->text.failed))
        status = hdx_fail_memory(err);
    hdx_pattern_free(&self->focus);
    hdx_pattern_free(&self->ignore);
    hdx_buffer_free(&self->plain);
    hdx_buffer_free(&self->text);
    return status;
}

/* A ; ends the file, or in front-end counters a : does. A method of Objective-C, such as -[A b:],
   has colons of its own, and so has a name that was stored demangled. */
const char *hdx_without_file(const char *symbol)
{
    const char *method = strstr(symbol, "-["), *end = method ? method : strstr(symbol, "+[");
    for (const char *at = end ? end : symbol + strlen(symbol); at > symbol; at--)
        if (at[-1] == ';' || at[-1] == ':')
            return at[0] && at - 1 > symbol && at[-2] != ':' ? at : symbol;
    return symbol;
}

static size_t put_string(hdx_buffer *out, const char *text)
{
    const size_t start = out->size;
    hdx_put_printable(out, text, HDX_MAX_SHOWN_LENGTH);
    hdx_put_u8(out, '\0');
    return start;
}

/* Demangling leaves it on the name of a C function. */
static void cut_unique_suffix(hdx_buffer *name)
{
    const char *text = hdx_buffer_text(name), *suffix = strstr(text, HDX_UNIQUE_SUFFIX);
    if (suffix && suffix > text && suffix[-1] != ' ')
        name->size = (size_t)(suffix - text);
}

hdx_label hdx_label_of(hdx_labeller *self, const char *symbol)
{
    const char *own = hdx_without_file(symbol);
    self->text.size = 0;
    (self->full_names ? hdx_demangle_full : hdx_demangle_short)(&self->plain, own);
    cut_unique_suffix(&self->plain);
    (void)put_string(&self->text, hdx_buffer_text(&self->plain));
    self->plain.size = 0;
    hdx_put_bytes(&self->plain, symbol, own == symbol ? 0 : (size_t)(own - symbol) - 1);
    const size_t file = put_string(&self->text, hdx_buffer_text(&self->plain));
    const size_t linked = put_string(&self->text, symbol);
    const char *text = (const char *)self->text.data;
    return self->text.failed ? (hdx_label){"", "", ""}
                             : (hdx_label){text, text + file, text + linked};
}

void hdx_put_context(hdx_labeller *self, hdx_bytes context, hdx_buffer *out)
{
    for (const char *symbol, *line; hdx_take_caller(&context, &symbol, &line);)
        hdx_put_format(out, "%s:%s%s", hdx_label_of(self, symbol).text, line,
                       context.size ? " @ " : "");
}

static bool matches(const hdx_pattern *pattern, hdx_label label)
{
    return hdx_pattern_matches(pattern, label.text) ||
           (label.file[0] && hdx_pattern_matches(pattern, label.file));
}

unsigned hdx_marks_of(const hdx_labeller *self, hdx_label label)
{
    return (matches(&self->focus, label) ? FOCUS : 0U) |
           (matches(&self->ignore, label) ? IGNORE : 0U);
}

bool hdx_marks_pass(const hdx_labeller *self, unsigned marks)
{
    return marks == (self->focus.is_given ? FOCUS : 0U);
}

bool hdx_name_passes(hdx_labeller *self, hdx_function_name name)
{
    if (!hdx_is_filtering(self))
        return true;
    unsigned marks = hdx_marks_of(self, hdx_label_of(self, name.symbol));
    for (const char *symbol, *line; hdx_take_caller(&name.context, &symbol, &line);)
        marks |= hdx_marks_of(self, hdx_label_of(self, symbol));
    return hdx_marks_pass(self, marks);
}
