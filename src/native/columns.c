#include "native/columns.h"

/* All arithmetic is modulo 2^64, and a divisor of 0 counts as 1. */
typedef enum formula {
    PLAIN,   /* no prediction */
    SUM,     /* a + b - k */
    PRODUCT, /* a * b / k, rounded up */
    RATIO,   /* a * k / b */
    MIRROR   /* 2 * a / AllocCount - b: as far above the mean as the minimum is below */
} formula;

typedef struct rule {
    uint8_t quantity;
    formula formula;
    uint8_t a, b;
    uint16_t k;
} rule;

/* In the order of the file. */
static const rule columns[HDX_COUNTER_COLUMNS] = {
    {HDX_MASK, SUM, HDX_USUAL_MASK, HDX_ZERO, 0},
    {HDX_ALLOC_COUNT, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_MEAN_SIZE, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_TOTAL_SIZE, PRODUCT, HDX_MEAN_SIZE, HDX_ALLOC_COUNT, 1},
    {HDX_MEAN_LIFETIME, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_TOTAL_LIFETIME, PRODUCT, HDX_MEAN_LIFETIME, HDX_ALLOC_COUNT, 1},
    {HDX_MEAN_DENSITY, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_DENSITY, PRODUCT, HDX_MEAN_DENSITY, HDX_ALLOC_COUNT, 1},
    {HDX_TOTAL_LIFETIME_ACCESS_DENSITY, RATIO, HDX_DENSITY, HDX_MEAN_LIFETIME, 1000},

    {HDX_MIN_SIZE, SUM, HDX_MEAN_SIZE, HDX_ZERO, 0},
    {HDX_MAX_SIZE, MIRROR, HDX_TOTAL_SIZE, HDX_MIN_SIZE, 0},
    {HDX_MIN_LIFETIME, SUM, HDX_MEAN_LIFETIME, HDX_ZERO, 0},
    {HDX_MAX_LIFETIME, MIRROR, HDX_TOTAL_LIFETIME, HDX_MIN_LIFETIME, 0},
    {HDX_TOTAL_ACCESS_DENSITY, SUM, HDX_DENSITY, HDX_ZERO, 0},
    {HDX_TOTAL_ACCESS_COUNT, PRODUCT, HDX_TOTAL_ACCESS_DENSITY, HDX_MEAN_SIZE, 100},
    {HDX_MIN_ACCESS_COUNT, RATIO, HDX_TOTAL_ACCESS_COUNT, HDX_ALLOC_COUNT, 1},
    {HDX_MAX_ACCESS_COUNT, MIRROR, HDX_TOTAL_ACCESS_COUNT, HDX_MIN_ACCESS_COUNT, 0},
    {HDX_MIN_ACCESS_DENSITY, RATIO, HDX_MIN_ACCESS_COUNT, HDX_MIN_SIZE, 100},
    {HDX_MAX_ACCESS_DENSITY, RATIO, HDX_MAX_ACCESS_COUNT, HDX_MAX_SIZE, 100},
    {HDX_MIN_LIFETIME_ACCESS_DENSITY, RATIO, HDX_MIN_ACCESS_DENSITY, HDX_MIN_LIFETIME, 1000},
    {HDX_MAX_LIFETIME_ACCESS_DENSITY, RATIO, HDX_MAX_ACCESS_DENSITY, HDX_MAX_LIFETIME, 1000},
    {HDX_ALLOC_TIMESTAMP, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_DEALLOC_TIMESTAMP, SUM, HDX_ALLOC_TIMESTAMP, HDX_MEAN_LIFETIME, 0},
    {HDX_ALLOC_CPU_ID, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_DEALLOC_CPU_ID, SUM, HDX_ALLOC_CPU_ID, HDX_ZERO, 0},
    {HDX_NUM_MIGRATED_CPU, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_NUM_LIFETIME_OVERLAPS, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_NUM_SAME_ALLOC_CPU, SUM, HDX_ALLOC_COUNT, HDX_ZERO, 1},
    {HDX_NUM_SAME_DEALLOC_CPU, SUM, HDX_NUM_SAME_ALLOC_CPU, HDX_ZERO, 0},
    {HDX_DATA_TYPE_ID, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_ACCESS_HISTOGRAM_SIZE, PLAIN, HDX_ZERO, HDX_ZERO, 0},
    {HDX_HISTOGRAM_BYTES, PLAIN, HDX_ZERO, HDX_ZERO, 0},
};

/* The writer's choice of the quantities that only serve to predict. */
static const rule derivations[] = {
    {HDX_MEAN_SIZE, RATIO, HDX_TOTAL_SIZE, HDX_ALLOC_COUNT, 1},
    {HDX_MEAN_LIFETIME, RATIO, HDX_TOTAL_LIFETIME, HDX_ALLOC_COUNT, 1},
    {HDX_DENSITY, PRODUCT, HDX_TOTAL_LIFETIME_ACCESS_DENSITY, HDX_MEAN_LIFETIME, 1000},
    {HDX_MEAN_DENSITY, RATIO, HDX_DENSITY, HDX_ALLOC_COUNT, 1},
};

static uint64_t bit(size_t number)
{
    return UINT64_C(1) << number;
}

uint64_t hdx_columns_for(uint32_t fields)
{
    uint64_t needed = (fields & ~HDX_FIELDS_HISTOGRAM) | bit(HDX_MASK);
    if (fields & HDX_FIELDS_HISTOGRAM)
        needed |= bit(HDX_HISTOGRAM_BYTES);
    uint64_t chosen = 0;
    for (size_t column = HDX_COUNTER_COLUMNS; column--;) {
        const rule *how = &columns[column];
        if (!(needed & bit(how->quantity)))
            continue;
        chosen |= bit(column);
        needed |= bit(how->a) | bit(how->b) | (how->formula == MIRROR ? bit(HDX_ALLOC_COUNT) : 0);
    }
    return chosen;
}

static uint64_t at_least_one(uint64_t number)
{
    return number + (number == 0);
}

/* Many processors divide 32-bit numbers several times faster. */
static uint64_t divide(uint64_t dividend, uint64_t divisor)
{
    divisor = at_least_one(divisor);
    return (dividend | divisor) >> 32 ? dividend / divisor : (uint32_t)dividend / (uint32_t)divisor;
}

static void predict(const rule *how, const hdx_window *window, uint64_t *restrict out)
{
    const uint64_t *a = window->values[how->a], *b = window->values[how->b], k = how->k;
    const size_t rows = window->rows;
    switch (how->formula) {
    case PLAIN:
    case SUM:
        for (size_t i = 0; i < rows; i++)
            out[i] = a[i] + b[i] - k;
        break;
    case PRODUCT:
        for (size_t i = 0; i < rows; i++)
            out[i] = a[i] * at_least_one(b[i]);
        for (size_t i = 0; k > 1 && i < rows; i++)
            out[i] = divide(out[i] + k - 1, k);
        break;
    case RATIO:
        for (size_t i = 0; i < rows; i++)
            out[i] = divide(a[i] * k, b[i]);
        break;
    case MIRROR:
        for (size_t i = 0; i < rows; i++)
            out[i] = divide(2 * a[i], window->values[HDX_ALLOC_COUNT][i]) - b[i];
        break;
    }
}

void hdx_window_derive(hdx_window *window)
{
    for (size_t i = 0; i < HDX_COUNT_OF(derivations); i++)
        predict(&derivations[i], window, window->values[derivations[i].quantity]);
}

/* Zeroes the numbers of the rows that lack the field `quantity`. */
static void clear_absent(unsigned quantity, const hdx_window *window, uint64_t *numbers)
{
    const size_t rows = quantity <= HDX_LAST_FIELD ? window->rows : 0;
    for (size_t i = 0; i < rows; i++)
        numbers[i] &= -(window->values[HDX_MASK][i] >> quantity & 1);
}

void hdx_column_encode(size_t column, const hdx_window *window, uint64_t *stored)
{
    const rule *how = &columns[column];
    const uint64_t *values = window->values[how->quantity];
    const size_t rows = window->rows;
    if (how->formula == PLAIN) {
        memcpy(stored, values, rows * sizeof *stored);
        return;
    }
    predict(how, window, stored);
    for (size_t i = 0; i < rows; i++) {
        const uint64_t difference = values[i] - stored[i];
        stored[i] = difference << 1 ^ -(difference >> 63);
    }
    clear_absent(how->quantity, window, stored);
}

void hdx_column_decode(size_t column, hdx_window *window, const uint64_t *stored)
{
    const rule *how = &columns[column];
    uint64_t *values = window->values[how->quantity];
    const size_t rows = window->rows;
    if (how->formula == PLAIN) {
        memcpy(values, stored, rows * sizeof *stored);
    } else {
        predict(how, window, values);
        for (size_t i = 0; i < rows; i++)
            values[i] += stored[i] >> 1 ^ -(stored[i] & 1);
    }
    clear_absent(how->quantity, window, values);
}
