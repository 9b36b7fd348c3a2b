/*
 * Speckle-reducing anisotropic diffusion (SRAD). Brightness flows between neighbouring pixels:
 * freely where the image varies no more than speckle does, and hardly at all across edges.
 * Images are square, positive, and stored row by row. Nothing flows over their borders.
 */
#ifndef SRAD_H
#define SRAD_H

#define TIME_STEP 0.125f  /* the scheme is stable up to 0.25 */
#define MIN_SPECKLE 1e-6f /* keeps a flat image from dividing by zero */

/* Speckle is measured in a square at the top left, where the scene is known to be flat. */
#define FLAT_SIDE(size) (((size) + 3) / 4)

#ifdef __cplusplus
extern "C" {
#endif

/* Takes `steps` steps on the GPU. Also gives the image as it was before the last of them. */
void srad_device(const float *image, int size, int steps, float *before_last, float *result);

/* The largest relative difference of `after` from one step on the CPU from `before`. */
double srad_step_error(const float *before, const float *after, int size);

#ifdef __cplusplus
}
#endif

#endif
