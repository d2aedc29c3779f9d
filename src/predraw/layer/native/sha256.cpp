#include "sha256.h"

#include "json.h"

#include <array>
#include <cmath>
#include <cstring>

namespace predraw {
namespace {

constexpr size_t block_size = 64;
using HashState = std::array<uint32_t, 8>;

// The standard defines its constants as the fractions of the square and cube roots of the first primes.
struct HashConstants {
    HashState initial{};
    std::array<uint32_t, 64> rounds{};

    HashConstants() {
        const auto fraction = [](double root) {
            return static_cast<uint32_t>(std::ldexp(root - std::floor(root), 32));
        };
        for (uint32_t number = 2, found = 0; found < rounds.size(); ++number) {
            uint32_t divisor = 2;
            while (number % divisor != 0) ++divisor;
            if (divisor != number) continue;
            if (found < initial.size()) initial[found] = fraction(std::sqrt(number));
            rounds[found++] = fraction(std::cbrt(number));
        }
    }
};

uint32_t rotate(uint32_t value, int bits) { return value >> bits | value << (32 - bits); }

void compress(HashState &state, const uint8_t *block, const HashConstants &constants) {
    uint32_t schedule[64];
    for (int i = 0; i < 16; ++i, block += 4)
        schedule[i] = uint32_t{block[0]} << 24 | uint32_t{block[1]} << 16 | uint32_t{block[2]} << 8 | block[3];
    for (int i = 16; i < 64; ++i) {
        const uint32_t early = schedule[i - 15], late = schedule[i - 2];
        schedule[i] = schedule[i - 16] + (rotate(early, 7) ^ rotate(early, 18) ^ early >> 3) + schedule[i - 7] +
                      (rotate(late, 17) ^ rotate(late, 19) ^ late >> 10);
    }
    auto [a, b, c, d, e, f, g, h] = state;
    for (int i = 0; i < 64; ++i) {
        const uint32_t first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) +
                               constants.rounds[i] + schedule[i];
        const uint32_t second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
    }
    const HashState mixed{a, b, c, d, e, f, g, h};
    for (size_t i = 0; i < state.size(); ++i) state[i] += mixed[i];
}

} // namespace

std::string sha256(const void *data, size_t size) {
    static const HashConstants constants;
    HashState state = constants.initial;
    const auto *bytes = static_cast<const uint8_t *>(data);
    size_t left = size;
    for (; left >= block_size; left -= block_size, bytes += block_size) compress(state, bytes, constants);

    uint8_t tail[2 * block_size] = {};
    if (left != 0) std::memcpy(tail, bytes, left);
    tail[left] = 0x80;
    const size_t tail_size = left + 9 > block_size ? 2 * block_size : block_size;
    for (size_t i = 0; i < 8; ++i) tail[tail_size - 1 - i] = static_cast<uint8_t>(uint64_t{size} * 8 >> 8 * i);
    for (size_t offset = 0; offset < tail_size; offset += block_size) compress(state, tail + offset, constants);

    uint8_t digest[32];
    for (size_t i = 0; i < sizeof digest; ++i) digest[i] = static_cast<uint8_t>(state[i / 4] >> (24 - i % 4 * 8));
    return hex(digest, sizeof digest);
}

} // namespace predraw
