/* Tells what a file is from its head. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#include <heapdex/profile.h>

/* HDX_FORMAT_AUTO if it is no profile. */
hdx_format hdx_format_of(hdx_bytes head);

/* Fails for a file that is no profile, saying what it seems to be and what to do with it. */
hdx_status hdx_refuse_mistaken_kind(const char *name, hdx_bytes head, hdx_error *err);
