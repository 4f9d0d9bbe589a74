#include "samples/model/source.h"

enum {
    FUNCTIONS_BETWEEN_POLLS = 256
};

hdx_status hdx_samples_for_each(const hdx_env *env, hdx_samples_source *source,
                                hdx_samples_visitor visit, void *context, hdx_error *err)
{
    hdx_samples_function function = {.env = env};
    hdx_status status = HDX_OK;
    for (size_t done = 0; status == HDX_OK; done++) {
        if (done % FUNCTIONS_BETWEEN_POLLS == 0)
            status = hdx_check_cancelled(env, err);
        if (status == HDX_OK)
            status = source->next(source, &function, err);
        if (status == HDX_OK)
            status = visit(context, &function, err);
    }
    hdx_samples_function_free(&function);
    return hdx_ended(status);
}
