/* Writes counters as the first sections of an indexed file. */
#pragma once

#include "container/write.h"
#include "counters/indexed/plan.h"

/* The source gives the finished functions of the census, in the order of hdx_table_bucket_count()
   of its names. Each is forgotten as soon as it is written. The caller ends the container. */
hdx_status hdx_pgo_write_indexed(hdx_pgo_source *source, const hdx_pgo_census *census,
                                 const hdx_pgo_metadata *metadata, hdx_pgo_plan plan,
                                 hdx_spool *spool, hdx_container_writer *container, hdx_error *err);
