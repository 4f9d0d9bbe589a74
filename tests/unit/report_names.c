/* Names as reports show them. */
#include "binary/demangle.h"
#include "report/print/text.h"
#include "support/harness.h"

static const hdx_env env;

static void assert_demangled(void (*demangle)(hdx_buffer *, const char *), const char *symbol,
                             const char *expected)
{
    hdx_buffer name = {.env = &env};
    demangle(&name, symbol);
    cr_expect_str_eq(hdx_buffer_text(&name), expected);
    hdx_buffer_free(&name);
}

Test(names, lose_template_arguments_but_keep_operators)
{
    static const char *const cases[][2] = {
        {"main", "main"},
        {"_Znot mangled", "_Znot mangled"},
        {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector<>::push_back"},
        {"_Z1fIiEPT_v", "f<>"},
        {"_ZN1AIiElsIcEEvT_", "A<>::operator<< <>"},
        {"_ZN1AIiErsEi", "A<>::operator>>"},
        {"_ZN1AIiEltEi", "A<>::operator<"},
        {"_ZN1AIiEptEv", "A<>::operator->"},
        {"_ZN1AIiEssEi", "A<>::operator<=>"},
        {"_ZN1AIiEclEv", "A<>::operator()"},
        {"_Z11my_operatorIiEvv", "my_operator<>"},
        {"_ZN12_GLOBAL__N_14wordB5cxx11Ev", "(anonymous namespace)::word"},
        {"_ZZ1fiENKUlPcE_clES_", "f()::{lambda()#1}::operator()"},
        {"_ZN1AIXgtLi1ELi2EEE1fEv", "A<>::f"},
        {"_Z1fv.cold.1", "f"},
        {"_ZN4shop11build_table17h0123456789abcdefE", "shop::build_table"},
        {"_ZN5alloc3vec16Vec$LT$T$C$A$GT$4push17h0123456789abcdefE", "alloc::vec::Vec<>::push"},
        {"_RNvCs1_4shop11build_table", "shop::build_table"},
        {"_RNvMINvC1a1bFGzzzzzzzzzz_EuEl1f", "_RNvMINvC1a1bFGzzzzzzzzzz_EuEl1f"},
        {"_RINvCs1_4shop4sortlE", "shop::sort::<>"},
        {"_RNvMCs1_4shopINtB2_5ShelflE5stock", "<shop::Shelf<>>::stock"},
    };
    for (size_t i = 0; i < HDX_COUNT_OF(cases); i++)
        assert_demangled(hdx_demangle_short, cases[i][0], cases[i][1]);
    assert_demangled(hdx_demangle_full, "_ZN1AIiE1fEPKc", "A<int>::f(char const*)");
}

Test(names, survive_what_newer_compilers_add_to_template_arguments)
{
    assert_demangled(hdx_demangle_short, "_ZN4toml5parseIiTtTpTyESt3mapEEvv", "toml::parse<>");
    assert_demangled(hdx_demangle_short, "_ZN1AIiE1fITnNSt9enable_ifILb1EiE4typeELi0EEEvv",
                     "A<>::f<>");
}

/* Each of `levels` types is a function that takes the type before it twice. */
static void put_doubling_types(hdx_buffer *symbol, unsigned levels)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    for (unsigned i = 0; i < levels; i++)
        hdx_put_text(symbol, "Fv");
    hdx_put_text(symbol, "PiS_E");
    for (unsigned i = 0; i + 1 < levels; i++)
        hdx_put_format(symbol, "S%c%c_E", digits[i / 36], digits[i % 36]);
}

static void assert_cheap(hdx_buffer *symbol, const char *expected)
{
    assert_demangled(hdx_demangle_full, hdx_buffer_text(symbol),
                     expected ? expected : hdx_buffer_text(symbol));
    hdx_buffer_free(symbol);
}

Test(names, that_would_print_without_end_are_shown_short)
{
    hdx_buffer symbol = {.env = &env};
    hdx_put_text(&symbol, "_Z1f");
    put_doubling_types(&symbol, 2);
    assert_cheap(&symbol, "f(void (void (int*, int*), void (int*, int*)))");
    hdx_put_text(&symbol, "_Z1f");
    put_doubling_types(&symbol, 80);
    assert_cheap(&symbol, "f");
}

Test(names, whose_pack_would_be_sought_without_end_are_shown_short)
{
    hdx_buffer symbol = {.env = &env};
    hdx_put_text(&symbol, "_Z1fDp");
    put_doubling_types(&symbol, 80);
    assert_cheap(&symbol, "f");
}

static void put_times(hdx_buffer *symbol, const char *text, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hdx_put_text(symbol, text);
}

Test(names, that_would_parse_without_end_stay_mangled)
{
    hdx_buffer symbol = {.env = &env};
    hdx_put_text(&symbol, "_ZN1Acv");
    put_times(&symbol, "T_I", 80);
    put_times(&symbol, "E", 81);
    assert_cheap(&symbol, NULL);
}

Test(names, that_would_overflow_the_stack_are_shown_short)
{
    hdx_buffer symbol = {.env = &env};
    hdx_put_text(&symbol, "_Z1fI");
    put_times(&symbol, "P", 1000000);
    assert_cheap(&symbol, "f<>");
}

Test(text, keeps_utf8_and_escapes_the_rest)
{
    static const char *const cases[][2] = {
        {"\xc3\xa9\xe6\x97\xa5\xf0\x9f\x98\x80", "\xc3\xa9\xe6\x97\xa5\xf0\x9f\x98\x80"},
        {"\t\x7f", "\\x09\\x7f"},
        {"\xe2\x82", "\\xe2\\x82"},                     /* cut short */
        {"\xe0\x80\xaf", "\\xe0\\x80\\xaf"},            /* overlong */
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"},   /* beyond Unicode */
        {"123456789\xc3\xa9x", "123456789\xc3\xa9..."}, /* cut between characters */
    };
    for (size_t i = 0; i < HDX_COUNT_OF(cases); i++) {
        hdx_buffer text = {.env = &env};
        hdx_put_printable(&text, cases[i][0], 10);
        cr_expect_str_eq(hdx_buffer_text(&text), cases[i][1]);
        hdx_buffer_free(&text);
    }
    cr_expect_str_eq(hdx_text_tail("a\xe6\x97\xa5z", 2), "z");
    cr_expect_str_eq(hdx_text_tail("a\xe6\x97\xa5z", 3), "\xe6\x97\xa5z");
}

static void expect_phrase(hdx_phrase phrase, const char *expected)
{
    cr_expect_str_eq(phrase.text, expected);
}

Test(text, rounds_amounts_to_three_digits)
{
    expect_phrase(hdx_size_text(999), "999 B");
    expect_phrase(hdx_size_text(999600), "1 MB");
    expect_phrase(hdx_size_text(0x1p64), "18.4 EB");
    expect_phrase(hdx_duration_text(1800000), "1800 s");
    expect_phrase(hdx_grouped_text(UINT64_MAX), "18,446,744,073,709,551,615");
}
