// The type of the operands, chosen by ELEMENT_BYTES. Sums are always f32.
#pragma once

#include "common.h"

#if ELEMENT_BYTES == 2
typedef half element;
typedef half2 element2;
typedef half4 element4;
INLINE element2 narrow(float2 v) { return half2(v); }
INLINE element4 narrow(float4 v) { return half4(v); }
#else
typedef float element;
typedef float2 element2;
typedef float4 element4;
INLINE element2 narrow(float2 v) { return v; }
INLINE element4 narrow(float4 v) { return v; }
#endif
