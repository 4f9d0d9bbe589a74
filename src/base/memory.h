#pragma once

#include "port/memory.h"
