/*
 * Removes speckle from a made-up ultrasound image.
 *
 * Usage: srad [SIZE [STEPS]]
 */

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "srad.h"

#define MAX_SIZE 40000
#define MAX_STEPS 100000

/* The scene without speckle: even tissue with a dark round cyst and a bright bar. */
static float scene(int x, int y, int size)
{
    long long dx = 8 * x - 5 * size, dy = 8 * y - 3 * size;

    if (dx * dx + dy * dy < 3LL * size * size)
        return 40;
    return 8 * y > 6 * size && 8 * y < 7 * size ? 200 : 100;
}

/* Speckle multiplies each pixel by a factor from 0.5 to 1.5. */
static void make_image(float *image, int size)
{
    uint32_t state = 37;

    for (int y = 0; y < size; y++) {
        for (int x = 0; x < size; x++) {
            state = state * 1664525u + 1013904223u;
            *image++ = scene(x, y, size) * (512 + (state >> 22)) / 1024;
        }
    }
}

struct quality {
    double mean;
    double noise; /* the root mean square difference from the scene */
};

static struct quality measure(const float *image, int size)
{
    double sum = 0, squares = 0, pixels = (double)size * size;

    for (int y = 0; y < size; y++) {
        for (int x = 0; x < size; x++) {
            double value = *image++, difference = value - scene(x, y, size);
            sum += value;
            squares += difference * difference;
        }
    }
    return (struct quality){.mean = sum / pixels, .noise = sqrt(squares / pixels)};
}

static int parse(const char *text, int most)
{
    char *end;
    long value = strtol(text, &end, 10);
    return *end || value < 1 || value > most ? 0 : (int)value;
}

int main(int argc, char **argv)
{
    int size = argc > 1 ? parse(argv[1], MAX_SIZE) : 150;
    int steps = argc > 2 ? parse(argv[2], MAX_STEPS) : 30;
    if (argc > 3 || !size || !steps) {
        fprintf(stderr, "usage: srad [SIZE [STEPS]]\nSIZE is 1 to %d; STEPS is 1 to %d\n", MAX_SIZE,
                MAX_STEPS);
        return 2;
    }

    size_t pixels = (size_t)size * size;
    float *image = malloc(3 * pixels * sizeof *image);
    if (!image) {
        fprintf(stderr, "srad: out of memory\n");
        return 2;
    }
    float *before_last = image + pixels, *result = before_last + pixels;
    make_image(image, size);
    srad_device(image, size, steps, before_last, result);

    struct quality first = measure(image, size), last = measure(result, size);
    printf("srad: %d x %d pixels, %d steps\n", size, size, steps);
    printf("the noise went from %.2f to %.2f, around a mean of %.2f\n", first.noise, last.noise,
           last.mean);

    /* What one pixel loses its neighbour gains, so no step may change the mean. */
    int ok = fabs(last.mean / first.mean - 1) < 1e-4 &&
             srad_step_error(before_last, result, size) < 1e-5;
    puts(ok ? "PASS: the mean is kept, and the last step is the same as on the CPU"
            : "FAIL: the mean changed, or the last step is not the same as on the CPU");
    free(image);
    return ok ? 0 : 1;
}
