// Makes a noisy video of a moving disc, and follows the disc with a particle filter.
//
// Usage: particlefilter [PARTICLES [FRAMES]]

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "filter.h"

namespace {

constexpr int kMaxParticles = 1000000000, kMaxFrames = 10000;
constexpr int kEnoughToTrack = 200;  // fewer particles may lose the disc, through no fault

// The disc bounces between walls, a little inside the frame.
int bounce(int travelled) {
    const int margin = 3 * kRadius, span = kFrameSize - 2 * margin;
    return margin + std::abs(travelled % (2 * span) - span);
}

int2 discAt(int frame) { return make_int2(bounce(30 + 2 * frame), bounce(150 + frame)); }

bool inDisc(int dx, int dy) { return dx * dx + dy * dy <= kRadius * kRadius; }

std::vector<uint8_t> makeVideo(int frames) {
    std::mt19937 generator(31);
    std::vector<uint8_t> video;
    for (int frame = 0; frame < frames; frame++) {
        const int2 disc = discAt(frame);
        for (int y = 0; y < kFrameSize; y++)
            for (int x = 0; x < kFrameSize; x++)
                video.push_back(generator() % 160 + (inDisc(x - disc.x, y - disc.y) ? 90 : 0));
    }
    return video;
}

// Checks every particle's weight in the last frame, and that it got its share of copies.
bool lastFrameIsRight(const Track &track, const uint8_t *pixels) {
    std::vector<int> underDisc(kFramePixels);
    for (int y = kRadius; y < kFrameSize - kRadius; y++)
        for (int x = kRadius; x < kFrameSize - kRadius; x++)
            for (int dy = -kRadius; dy <= kRadius; dy++)
                for (int dx = -kRadius; dx <= kRadius; dx++)
                    if (inDisc(dx, dy))
                        underDisc[y * kFrameSize + x] += pixels[(y + dy) * kFrameSize + x + dx];

    const int count = track.positions.size();
    std::vector<int> brightness(count), copies(count);
    for (int i = 0; i < count; i++) {
        const double2 p = track.positions[i];
        const long pixel = std::lrint(p.y) * kFrameSize + std::lrint(p.x);
        const int parent = track.parents[i];
        if (pixel < 0 || pixel >= kFramePixels || parent < 0 || parent >= count) return false;
        brightness[i] = underDisc[pixel];
        copies[parent]++;
    }

    const int brightest = *std::max_element(brightness.begin(), brightness.end());
    for (int i = 0; i < count; i++) {
        const Weight weight = track.cumulative[i] - (i ? track.cumulative[i - 1] : 0);
        const double share = (double)weight * count / track.cumulative.back();
        if (weight != weightOf(brightest - brightness[i])) return false;
        if (!(std::fabs(copies[i] - share) < 1.001)) return false;
    }
    return true;
}

int parseCount(const char *text, int most) {
    char *end;
    const long value = std::strtol(text, &end, 10);
    return *end || value < 1 || value > most ? 0 : value;
}

}  // namespace

int main(int argc, char **argv) {
    const int particles = argc > 1 ? parseCount(argv[1], kMaxParticles) : 3000;
    const int frames = argc > 2 ? parseCount(argv[2], kMaxFrames) : 20;
    if (argc > 3 || !particles || !frames) {
        std::fprintf(stderr, "usage: particlefilter [PARTICLES [FRAMES]]\n");
        std::fprintf(stderr, "PARTICLES is 1 to %d; FRAMES is 1 to %d\n", kMaxParticles,
                     kMaxFrames);
        return 2;
    }

    const std::vector<uint8_t> video = makeVideo(frames);
    const Track track = followDisc(video, make_double2(discAt(0).x, discAt(0).y), particles);

    double error = 0;
    for (int frame = 0; frame < frames; frame++) {
        const double2 estimate = track.estimates[frame];
        error += std::hypot(estimate.x - discAt(frame).x, estimate.y - discAt(frame).y) / frames;
    }
    const double2 last = track.estimates.back();
    std::printf("particlefilter: %d particles, %d frames\n", particles, frames);
    std::printf("the last estimate is (%.2f, %.2f) and the mean error %.2f pixels\n", last.x,
                last.y, error);

    const bool ok = lastFrameIsRight(track, &video[video.size() - kFramePixels]) &&
                    (particles < kEnoughToTrack || error < 1);
    std::puts(ok ? "PASS: the last frame is weighed and resampled as on the CPU"
                 : "FAIL: the disc is lost, or the last frame is weighed or resampled wrongly");
    return ok ? 0 : 1;
}
