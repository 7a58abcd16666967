/* Names follow FIPS 180-4. */
#include "wire/sha1.h"

enum { BLOCK = 64, LENGTH_SIZE = 8, ROUNDS = 80 };

static uint32_t
rotate(uint32_t word, unsigned bits)
{
	return word << bits | word >> (32 - bits);
}

static uint32_t
mix(int round, uint32_t b, uint32_t c, uint32_t d)
{
	if (round < 20)
		return ((b & c) | (~b & d)) + 0x5a827999;
	if (round < 40)
		return (b ^ c ^ d) + 0x6ed9eba1;
	if (round < 60)
		return ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc;
	return (b ^ c ^ d) + 0xca62c1d6;
}

static void
absorb(uint32_t hash[static 5], const uint8_t *block)
{
	uint32_t w[ROUNDS];
	for (int t = 0; t < 16; t++, block += 4)
		w[t] = (uint32_t)block[0] << 24 | block[1] << 16 | block[2] << 8 | block[3];
	for (int t = 16; t < ROUNDS; t++)
		w[t] = rotate(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1);

	uint32_t a = hash[0], b = hash[1], c = hash[2], d = hash[3], e = hash[4];
	for (int t = 0; t < ROUNDS; t++) {
		uint32_t next = rotate(a, 5) + mix(t, b, c, d) + e + w[t];
		e = d;
		d = c;
		c = rotate(b, 30);
		b = a;
		a = next;
	}
	hash[0] += a;
	hash[1] += b;
	hash[2] += c;
	hash[3] += d;
	hash[4] += e;
}

void
et_sha1(struct et_span message, uint8_t digest[static ET_SHA1_SIZE])
{
	uint32_t hash[] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0 };
	size_t rest = message.len % BLOCK, whole = message.len - rest;
	for (size_t at = 0; at < whole; at += BLOCK)
		absorb(hash, (const uint8_t *)message.data + at);

	uint8_t tail[2 * BLOCK] = { 0 };
	size_t tail_len = rest < BLOCK - LENGTH_SIZE ? BLOCK : 2 * BLOCK;
	memcpy(tail, message.data + whole, rest);
	tail[rest] = 0x80;
	for (int i = 0; i < LENGTH_SIZE; i++)
		tail[tail_len - 1 - i] = (uint64_t)message.len * 8 >> 8 * i;
	for (size_t at = 0; at < tail_len; at += BLOCK)
		absorb(hash, tail + at);

	for (int i = 0; i < ET_SHA1_SIZE; i++)
		digest[i] = hash[i / 4] >> (24 - i % 4 * 8);
}
