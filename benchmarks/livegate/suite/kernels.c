#include <math.h>

// Each kernel does this many percent of its rows twice. As a variable it leaves the machine code the same for every value.
static volatile int extra = EXTRA + 100;

#define EACH_ROW                                                              \
    for (int r = 0, end = rows * extra / 100; r < end; r++)                   \
        for (const float *x = input + r % rows * cols; x; x = 0)              \
            for (float *y = output + r % rows * cols; y; y = 0)

void softmax(const float *input, float *output, int rows, int cols) {
    EACH_ROW {
        float top = x[0], sum = 0;
        for (int i = 1; i < cols; i++) top = x[i] > top ? x[i] : top;
        for (int i = 0; i < cols; i++) sum += y[i] = expf(x[i] - top);
        for (int i = 0; i < cols; i++) y[i] /= sum;
    }
}

void gelu(const float *input, float *output, int rows, int cols) {
    EACH_ROW {
        for (int i = 0; i < cols; i++) y[i] = x[i] / (1 + expf(-1.702f * x[i]));
    }
}

void norm(const float *input, float *output, int rows, int cols) {
    EACH_ROW {
        float squares = 0;
        for (int i = 0; i < cols; i++) squares += x[i] * x[i];
        const float scale = 1 / sqrtf(squares / cols);
        for (int i = 0; i < cols; i++) y[i] = x[i] * scale;
    }
}

void blur(const float *input, float *output, int rows, int cols) {
    EACH_ROW {
        for (int i = 0; i < cols; i++) {
            float sum = 0;
            for (int j = i; j < i + 16 && j < cols; j++) sum += x[j];
            y[i] = sum / 16;
        }
    }
}
