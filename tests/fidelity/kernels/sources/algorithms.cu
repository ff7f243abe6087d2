/* Ordinary algorithms on integers. */
#include "kernel.cuh"

KERNEL(bitonic_sort, "block=128")
{
    __shared__ u32 keys[128];
    u32 t = threadIdx.x;
    keys[t] = in[id()];
    __syncthreads();
    for (u32 size = 2; size <= 128; size *= 2) {
        for (u32 stride = size / 2; stride; stride /= 2) {
            u32 other = t ^ stride;
            if (other > t && (keys[t] > keys[other]) == !(t & size)) {
                u32 key = keys[t];
                keys[t] = keys[other];
                keys[other] = key;
            }
            __syncthreads();
        }
    }
    out[id()] = keys[t];
}

KERNEL(odd_even_sort, "block=24")
{
    __shared__ short keys[48];
    int t = threadIdx.x;
    keys[t] = (short)in[id()];
    keys[t + 24] = (short)(in[id()] >> 16);
    for (int pass = 0; pass < 48; pass++) {
        __syncthreads();
        int i = 2 * t + pass % 2;
        if (i + 1 < 48) {
            short a = keys[i], b = keys[i + 1];
            keys[i] = a < b ? a : b;
            keys[i + 1] = a < b ? b : a;
        }
    }
    __syncthreads();
    Rows{out} << (int)keys[t] << keys[t + 24];
}

KERNEL(radix_sort_by_ballot, "")
{
    __shared__ u32 keys[64], zeros[2];
    u32 key = in[id()], warp = threadIdx.x / 32;
    for (int bit = 0; bit < 10; bit++) {
        bool one = key >> bit & 1;
        u32 votes = __ballot_sync(ALL, !one);
        if (lane() == 0)
            zeros[warp] = __popc(votes);
        __syncthreads();
        u32 before = __popc(votes & ((1u << lane()) - 1)) + (warp ? zeros[0] : 0);
        keys[one ? zeros[0] + zeros[1] + threadIdx.x - before : before] = key;
        __syncthreads();
        key = keys[threadIdx.x];
    }
    out[id()] = key;
}

KERNEL(merge_by_binary_search, "")
{
    __shared__ int keys[2][64];
    int t = threadIdx.x, side = 0;
    keys[0][t] = (int)in[id()] >> 24;
    for (int run = 1; run < 64; run *= 2, side ^= 1) {
        __syncthreads();
        int key = keys[side][t], other = (t ^ run) & -run, low = 0, high = run;
        while (low < high) {
            int middle = (low + high) / 2, found = keys[side][other + middle];
            if (found < key || (found == key && (t & run)))
                low = middle + 1;
            else
                high = middle;
        }
        keys[side ^ 1][(t & -(2 * run)) + t % run + low] = key;
    }
    __syncthreads();
    out[id()] = keys[side][t];
}

KERNEL(heap_sort_in_local_memory, "block=40")
{
    int heap[12];
    for (int i = 0; i < 12; i++)
        heap[i] = (int)in[id() * 12 + i];
    for (int start = 5, end = 12; end > 1;) {
        int root = 0;
        if (start >= 0) {
            root = start--;
        } else {
            int top = heap[0];
            heap[0] = heap[--end];
            heap[end] = top;
        }
        for (int child; (child = 2 * root + 1) < end; root = child) {
            child += child + 1 < end && heap[child + 1] > heap[child];
            if (heap[root] >= heap[child])
                break;
            int value = heap[root];
            heap[root] = heap[child];
            heap[child] = value;
        }
    }
    for (int i = 0; i < 12; i++)
        out[id() * 12 + i] = heap[i];
}

KERNEL(scan_up_and_down, "shared=1024")
{
    extern __shared__ u64 tree[];
    u32 t = threadIdx.x, n = 128;
    tree[2 * t] = in[2 * id()];
    tree[2 * t + 1] = in[2 * id() + 1];
    for (u32 step = 1; step < n; step *= 2) {
        __syncthreads();
        u32 i = (t + 1) * 2 * step - 1;
        if (i < n)
            tree[i] += tree[i - step];
    }
    if (t == 0)
        tree[n - 1] = 0;
    for (u32 step = n / 2; step; step /= 2) {
        __syncthreads();
        u32 i = (t + 1) * 2 * step - 1;
        if (i < n) {
            u64 left = tree[i - step];
            tree[i - step] = tree[i];
            tree[i] += left;
        }
    }
    __syncthreads();
    Rows{out} << tree[t] << tree[t + 64];
}

KERNEL(histogram_of_bytes, "grid=3 block=96")
{
    __shared__ u32 bins[256];
    for (u32 i = threadIdx.x; i < 256; i += blockDim.x)
        bins[i] = 0;
    __syncthreads();
    for (u32 i = id(); i < 2001; i += grid_threads())
        atomicAdd(&bins[reinterpret_cast<const u8 *>(in)[i]], 1);
    __syncthreads();
    for (u32 i = threadIdx.x; i < 256; i += blockDim.x)
        if (bins[i])
            atomicAdd(&out[i], bins[i]);
}

KERNEL(transpose, "grid=2,2 block=16,4")
{
    __shared__ u32 tile[16][17];
    u32 x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    for (u32 j = 0; j < 16; j += 4)
        if (x < 29 && y + j < 23)
            tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * 29 + x];
    __syncthreads();
    x = blockIdx.y * 16 + threadIdx.x;
    y = blockIdx.x * 16 + threadIdx.y;
    for (u32 j = 0; j < 16; j += 4)
        if (x < 23 && y + j < 29)
            out[(y + j) * 23 + x] = tile[threadIdx.x][threadIdx.y + j];
}

KERNEL(game_of_life, "grid=1 block=12,12")
{
    __shared__ bool cells[12][12];
    int x = threadIdx.x, y = threadIdx.y;
    bool alive = in[id()] % 3 == 0;
    for (int step = 0; step < 4; step++) {
        cells[y][x] = alive;
        __syncthreads();
        int around = -alive;
        for (int dy = 11; dy <= 13; dy++)
            for (int dx = 11; dx <= 13; dx++)
                around += cells[(y + dy) % 12][(x + dx) % 12];
        alive = around == 3 || (alive && around == 2);
        out[step * 144 + id()] = __syncthreads_count(alive) * 2 + alive;
    }
}

KERNEL(sobel_and_colour, "grid=2,3 block=8,5")
{
    const uchar4 *image = reinterpret_cast<const uchar4 *>(in);
    int x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 5 + threadIdx.y, across = 0, down = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            uchar4 p = image[min(max(y + dy, 0), 14) * 16 + min(max(x + dx, 0), 15)];
            int luma = (66 * p.x + 129 * p.y + 25 * p.z + 128 >> 8) + 16;
            across += luma * dx * (2 - abs(dy));
            down += luma * dy * (2 - abs(dx));
        }
    }
    reinterpret_cast<uchar4 *>(out)[y * 16 + x] =
        make_uchar4(min(abs(across) + abs(down), 255), across / 8, down % 7, across > down);
}

INLINE u32 rotate(u32 x, int by)
{
    return x << by | x >> (32 - by);
}

KERNEL(chacha_block, "block=32")
{
    u32 x[16];
    for (int i = 0; i < 16; i++)
        x[i] = in[id() + 64 * i];
    auto quarter = [&](int a, int b, int c, int d) {
        x[d] = rotate(x[d] ^ (x[a] += x[b]), 16);
        x[b] = rotate(x[b] ^ (x[c] += x[d]), 12);
        x[d] = rotate(x[d] ^ (x[a] += x[b]), 8);
        x[b] = rotate(x[b] ^ (x[c] += x[d]), 7);
    };
#pragma unroll 1
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < 4; i++)
            quarter(i, 4 + i, 8 + i, 12 + i);
        for (int i = 0; i < 4; i++)
            quarter(i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
    }
    for (int i = 0; i < 16; i++)
        out[id() + 64 * i] = x[i];
}

KERNEL(crc_and_hashes, "")
{
    __shared__ u32 table[256];
    for (u32 i = threadIdx.x; i < 256; i += blockDim.x) {
        u32 entry = i;
        for (int bit = 0; bit < 8; bit++)
            entry = entry & 1 ? 0xedb88320 ^ entry >> 1 : entry >> 1;
        table[i] = entry;
    }
    __syncthreads();
    const signed char *text = reinterpret_cast<const signed char *>(in) + id() * 13;
    u32 crc = ALL, a = 1, b = 0;
    u64 mixed = 0xcbf29ce484222325;
    for (u32 i = 0; i < 5 + id() % 9; i++) {
        crc = table[(crc ^ text[i]) & 255] ^ crc >> 8;
        a = (a + (u8)text[i]) % 65521;
        b = (b + a) % 65521;
        mixed = (mixed ^ text[i]) * 0x100000001b3;
        mixed = mixed << 27 | mixed >> 37;
    }
    Rows{out} << ~crc << (b << 16 | a) << mixed;
}

KERNEL(big_product_with_carries, "")
{
    u32 a[4], b[4], p[8] = {};
    for (int i = 0; i < 4; i++)
        a[i] = id() % 5 ? in[id() * 8 + i] : ALL, b[i] = id() % 3 ? in[id() * 8 + 4 + i] : ALL;
    for (int i = 0; i < 4; i++)
        asm("mad.lo.cc.u32 %0, %5, %9, %0; madc.lo.cc.u32 %1, %6, %9, %1; madc.lo.cc.u32 %2, %7, %9, %2;"
            "madc.lo.cc.u32 %3, %8, %9, %3; addc.u32 %4, 0, 0; mad.hi.cc.u32 %1, %5, %9, %1;"
            "madc.hi.cc.u32 %2, %6, %9, %2; madc.hi.cc.u32 %3, %7, %9, %3; madc.hi.u32 %4, %8, %9, %4;"
            : "+r"(p[i]), "+r"(p[i + 1]), "+r"(p[i + 2]), "+r"(p[i + 3]), "+r"(p[i + 4])
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[i]));
    for (int i = 0; i < 8; i++)
        out[id() * 8 + i] = p[i];
}

KERNEL(integers_of_128_bits, "block=32")
{
    unsigned __int128 a = (unsigned __int128)wide(in, id()) << 64 | wide(in, id() + 64);
    unsigned __int128 b = (unsigned __int128)wide(in, id() + 128) << id() % 60 | 1;
    __int128 c = (__int128)a >> id() % 100;
    unsigned __int128 results[] = {a + b, a - b, a * b, a / b, a % b, (unsigned __int128)(c / -77), a < b * b};
    Rows rows{out};
    for (unsigned __int128 result : results)
        rows << (u64)result << (u64)(result >> 64);
}

KERNEL(number_theory, "")
{
    u64 modulus = in[id()] | 1, base = in[id() + 128] % modulus, power = 1;
    for (u32 exponent = in [id() + 256] >> 20; exponent; exponent >>= 1, base = base * base % modulus)
        if (exponent & 1)
            power = power * base % modulus;
    s64 a = (s64)wide(in, id()) >> 30, b = (int)in[id() + 512];
    while (b) {
        s64 rest = a % b;
        a = b;
        b = rest;
    }
    int steps = 0;
    for (u64 n = id() + 1; n != 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    Rows{out} << power << a << steps << (int)in[id()] / 7 << (s64)wide(in, id()) % 1000003;
}

KERNEL(edit_distance_by_diagonals, "block=32")
{
    __shared__ u16 cost[33][33];
    int t = threadIdx.x;
    cost[0][t + 1] = cost[t + 1][0] = t + 1;
    if (t == 0)
        cost[0][0] = 0;
    for (int diagonal = 0; diagonal < 63; diagonal++) {
        __syncwarp();
        int j = diagonal - t;
        if (j >= 0 && j < 32)
            cost[t + 1][j + 1] =
                min(min(cost[t][j + 1], cost[t + 1][j]) + 1, cost[t][j] + (in[id()] % 4 != in[100 + j] % 4));
    }
    out[id()] = cost[t + 1][32];
}

KERNEL(breadth_first_search, "grid=1 block=128")
{
    __shared__ int depth[128];
    int t = threadIdx.x;
    depth[t] = t ? -1 : 0;
    __syncthreads();
    for (int level = 0;; level++) {
        bool in_front = depth[t] == level;
        if (!__syncthreads_or(in_front))
            break;
        for (u32 edge = 0; in_front && edge < 2 + in[t] % 2; edge++)
            atomicCAS(&depth[in[128 + t * 3 + edge] % 128], -1, level + 1);
        __syncthreads();
    }
    out[t] = depth[t];
}

KERNEL(queens_by_backtracking, "grid=1 block=36")
{
    u32 columns[7], left[7], right[7], open[7], found = 0;
    u32 first = 1u << id() % 6, second = 1u << id() / 6;
    if (second & (first | first << 1 | first >> 1))
        return;
    int row = 2;
    columns[2] = first | second, left[2] = first << 2 | second << 1, right[2] = first >> 2 | second >> 1;
    open[2] = 63 & ~(columns[2] | left[2] | right[2]);
    while (row >= 2) {
        found += row == 6 ? 1000 : 1;
        if (!open[row]) {
            row--;
            continue;
        }
        u32 bit = open[row] & -open[row];
        open[row] ^= bit;
        columns[row + 1] = columns[row] | bit;
        left[row + 1] = (left[row] | bit) << 1;
        right[row + 1] = (right[row] | bit) >> 1;
        row++;
        open[row] = 63 & ~(columns[row] | left[row] | right[row]);
    }
    out[id()] = found;
}

KERNEL(bit_intrinsics, "")
{
    u32 a = in[id()] >> id() % 33 / 2, b = in[id() + 128], c = in[id() + 256];
    u64 x = wide(in, id()) >> id() % 64, y = wide(in, id() + 200);
    Rows{out} << __clz(a) << __clzll(x) << __ffs(a) << __ffsll(x) << __popc(a) << __popcll(x) << __brev(a)
              << __brevll(x) << __byte_perm(a, b, c) << __funnelshift_l(a, b, c) << __funnelshift_rc(a, b, c % 40)
              << __mul24(a, b) << __umul24(a, b) << __mulhi(b, c) << __umulhi(b, c) << __mul64hi(x, y)
              << __umul64hi(x, y) << __sad(a, b, c) << __usad(a, b, c) << __hadd((int)b, (int)c) << __rhadd(b, c)
              << __uhadd(b, c) << __urhadd(b, c) << __fns(b, c % 32, (int)(a % 9) - 4) << llabs((s64)y)
              << __dp4a((int)a, (int)b, (int)c) << __dp4a(a, b, c) << __dp2a_lo((int)a, (int)b, (int)c)
              << __dp2a_hi(a, b, c);
}

KERNEL(packed_intrinsics, "")
{
    u32 a = in[id()], b = id() % 4 ? in[id() + 128] : a ^ 0x100;
    Rows{out} << __vabs2(a) << __vabs4(a) << __vabsdiffs2(a, b) << __vabsdiffs4(a, b) << __vabsdiffu2(a, b)
              << __vabsdiffu4(a, b) << __vabsss2(a) << __vabsss4(a) << __vadd2(a, b) << __vadd4(a, b) << __vaddss2(a, b)
              << __vaddss4(a, b) << __vaddus2(a, b) << __vaddus4(a, b) << __vavgs2(a, b) << __vavgs4(a, b)
              << __vavgu2(a, b) << __vavgu4(a, b) << __vcmpeq2(a, b) << __vcmpeq4(a, b) << __vcmpges2(a, b)
              << __vcmpgtu4(a, b) << __vcmples4(a, b) << __vcmpltu2(a, b) << __vcmpne4(a, b) << __vhaddu2(a, b)
              << __vhaddu4(a, b) << __vmaxs2(a, b) << __vmaxs4(a, b) << __vmaxu2(a, b) << __vminu4(a, b)
              << __vmins2(a, b) << __vneg2(a) << __vneg4(a) << __vnegss2(a) << __vnegss4(a) << __vsads2(a, b)
              << __vsads4(a, b) << __vsadu2(a, b) << __vsadu4(a, b) << __vseteq4(a, b) << __vsetges2(a, b)
              << __vsetltu4(a, b) << __vsetne2(a, b) << __vsub2(a, b) << __vsub4(a, b) << __vsubss2(a, b)
              << __vsubss4(a, b) << __vsubus2(a, b) << __vsubus4(a, b);
}

#ifndef __clang__
KERNEL(dynamic_programming_intrinsics, "")
{
    u32 a = in[id()], b = in[id() + 128], c = in[id() + 256];
    int x = (int)a / 2, y = (int)b / 2, z = (int)c;
    bool first, high, low;
    Rows rows{out};
    rows << __vimax3_s32(x, y, z) << __vimin3_u32(a, b, c) << __vimax3_s16x2(a, b, c) << __vimin3_u16x2(a, b, c)
         << __vimax_s32_relu(x, y) << __vimin_s16x2_relu(a, b) << __vimax3_s16x2_relu(a, b, c)
         << __viaddmax_s32(x, y, z) << __viaddmin_s32_relu(x, y, z) << __viaddmax_s16x2(a, b, c)
         << __viaddmin_u16x2(a, b, c) << __vibmax_s32(x, y, &first) << __vibmin_u16x2(a, b, &high, &low);
    rows << first << high << low;
}
#endif

KERNEL(narrow_integers, "")
{
    signed char a = (signed char)in[id()];
    u8 b = in[id()] >> 8;
    short c = (short)(in[id()] >> 16);
    u16 d = in[id() + 128] | 1;
    Rows{out} << (signed char)(a * b) << (short)(c / (a | 1)) << (u16)(d % (b + 1)) << (short)(c >> b % 16)
              << (u8)(b << 3 | b >> 5) << (s64)a * d << (u64)c << (a < c && b != d) << (short)(c * a + d)
              << (u16)(d / 10) << (short)abs(c) << (int)(signed char)(d >> 3) << (float)a << (double)d;
}

KERNEL(many_small_blocks, "grid=7,5,3 block=3,2,2")
{
    out[id()] = in[id()] + (blockIdx.x << 24 | blockIdx.y << 20 | blockIdx.z << 16 | threadIdx.x << 8 |
                            threadIdx.y << 4 | threadIdx.z);
}

KERNEL_WITH(largest_block, "grid=1 block=1024 shared=65536", __launch_bounds__(1024, 1))
{
    extern __shared__ uint4 quads[];
    for (u32 i = threadIdx.x; i < 4096; i += 1024)
        quads[i] = reinterpret_cast<const uint4 *>(in)[i];
    __syncthreads();
    uint4 quad = quads[in[id()] % 4096];
    out[id()] = quad.x ^ quad.y + quad.z * quad.w;
}
