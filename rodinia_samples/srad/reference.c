/* One step, pixel by pixel and in double precision, to check the GPU's. */

#include <math.h>
#include <stddef.h>

#include "srad.h"

static double pixel(const float *image, int size, int x, int y)
{
    x = x < 0 ? 0 : x < size ? x : size - 1;
    y = y < 0 ? 0 : y < size ? y : size - 1;
    return image[(size_t)y * size + x];
}

/* The variance over the squared mean, in the flat region. */
static double speckle(const float *image, int size)
{
    int side = FLAT_SIDE(size);
    double sum = 0, squares = 0;

    for (int y = 0; y < side; y++) {
        for (int x = 0; x < side; x++) {
            double value = pixel(image, size, x, y);
            sum += value;
            squares += value * value;
        }
    }
    return fmax(squares * side * side / (sum * sum) - 1, MIN_SPECKLE);
}

static double conductance(const float *image, int size, int x, int y, double q0)
{
    static const int dx[4] = {-1, 1, 0, 0}, dy[4] = {0, 0, -1, 1};
    double here = pixel(image, size, x, y), gradient = 0, laplacian = 0;

    for (int i = 0; i < 4; i++) {
        double change = pixel(image, size, x + dx[i], y + dy[i]) / here - 1;
        gradient += change * change;
        laplacian += change;
    }
    double mean = 1 + laplacian / 4;
    double q = (gradient / 2 - laplacian * laplacian / 16) / (mean * mean);
    double c = 1 / (1 + (q - q0) / (q0 * (1 + q0)));
    return c > 1 ? 1 : c;
}

double srad_step_error(const float *before, const float *after, int size)
{
    double q0 = speckle(before, size), worst = 0;

    for (int y = 0; y < size; y++) {
        for (int x = 0; x < size; x++) {
            double here = pixel(before, size, x, y);
            double flow =
                conductance(before, size, x, y, q0) *
                    (pixel(before, size, x - 1, y) + pixel(before, size, x, y - 1) - 2 * here) +
                conductance(before, size, x + 1, y, q0) * (pixel(before, size, x + 1, y) - here) +
                conductance(before, size, x, y + 1, q0) * (pixel(before, size, x, y + 1) - here);
            double error = fabs(pixel(after, size, x, y) / (here + TIME_STEP * flow) - 1);
            if (isnan(error))
                return INFINITY;
            if (error > worst)
                worst = error;
        }
    }
    return worst;
}
