/* Opening fails, so only hdx_pprof_close() is called after it. */
#include "report/print/pprof.h"

static hdx_status refuse(hdx_error *err)
{
    return hdx_fail_absent(err, NULL, "write pprof's format", "PPROF");
}

hdx_status hdx_pprof_open(hdx_report *report, hdx_pprof **out, hdx_error *err)
{
    (void)report;
    *out = NULL;
    return refuse(err);
}

hdx_status hdx_pprof_close(hdx_pprof *self, hdx_status status, hdx_error *err)
{
    (void)self, (void)err;
    return status;
}

hdx_status hdx_pprof_add_type(hdx_pprof *self, const char *name, const char *unit, bool is_default,
                              hdx_error *err)
{
    (void)self, (void)name, (void)unit, (void)is_default;
    return refuse(err);
}

hdx_status hdx_pprof_add_function(hdx_pprof *self, uint64_t id, const hdx_pprof_function *from,
                                  hdx_error *err)
{
    (void)self, (void)id, (void)from;
    return refuse(err);
}

hdx_status hdx_pprof_add_line(hdx_pprof *self, uint64_t function, uint32_t line, uint32_t column,
                              hdx_error *err)
{
    (void)self, (void)function, (void)line, (void)column;
    return refuse(err);
}

hdx_status hdx_pprof_end_location(hdx_pprof *self, uint64_t id, hdx_error *err)
{
    (void)self, (void)id;
    return refuse(err);
}

hdx_status hdx_pprof_add_sample(hdx_pprof *self, const hdx_pprof_sample *from, hdx_error *err)
{
    (void)self, (void)from;
    return refuse(err);
}
