// clang-format off
#ifndef GUARD
#define GUARD
#pragma once
#define STR(x) #x
#define CAT(a, b) a##b
#define NAME(n, ...) STR(CAT(n, __VA_ARGS__).h)
#define HAS(x) __has_include(x)
#undef HAS
%:include NAME(a, b)
#include_next <c.h> /* #include "d.h" */
#if HAS(<e.h>) && __has_include("f.h") || defined(GUARD)
#inc\
lude "g.h"
#elif 1'000
#warning /* text
#endif
const char* raw = R"x(#include "h.h")x";
#endif
