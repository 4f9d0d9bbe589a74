#include "spool/tape_copy.h"

static hdx_status copy_blocks(hdx_tape_reader *reader, hdx_sink *out, hdx_error *err)
{
    hdx_bytes block;
    hdx_status status;
    while ((status = hdx_tape_next(reader, &block, err)) == HDX_OK)
        HDX_TRY(hdx_sink_write(out, block, err));
    return hdx_ended(status);
}

hdx_status hdx_tape_copy(hdx_spool *spool, const hdx_tape *tape, hdx_sink *out, hdx_error *err)
{
    hdx_tape_reader reader = hdx_tape_read(spool, tape);
    const hdx_status status = copy_blocks(&reader, out, err);
    hdx_tape_reader_close(&reader);
    return status;
}
