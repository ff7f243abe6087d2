/* Variables in every space, parameters, calls, and the calls that the driver provides. */
#include "kernel.cuh"

#ifndef __CUDACC_RTC__
#include <assert.h>
#include <new>
#include <stdarg.h>
#include <stdio.h>
#endif

struct Mixed {
    signed char tag;
    short pair[3];
    u64 big;
    u8 bytes[11];
    int4 quad;
};

KERNEL_TAKING(struct_by_value, "", Mixed mixed)
{
    Rows rows{out};
    rows << (int)mixed.tag << (int)mixed.pair[id() % 3] << mixed.big << mixed.bytes[in[id()] % 11] << mixed.quad;
    mixed.bytes[id() % 11] = id();
    rows << mixed.bytes[in[id()] % 11];
}

CALLED u64 add_up(const Mixed &mixed, u32 index)
{
    return mixed.big + mixed.bytes[index % 11] + mixed.pair[index % 3] + mixed.quad.z;
}

#ifdef __grid_constant__
KERNEL_TAKING(grid_constant, "", const __grid_constant__ Mixed mixed)
{
    Rows{out} << add_up(mixed, in[id()]);
}
#endif

CALLED Mixed changed(Mixed mixed, signed char by, bool twice, double scale)
{
    mixed.tag ^= by;
    mixed.bytes[(u8)by % 11] += twice ? 2 : 1;
    mixed.quad.z = (int)(scale * mixed.pair[1]);
    return mixed;
}

CALLED short halved(short value)
{
    return value / 2;
}

CALLED float3 crossed(float3 a, float3 b)
{
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

KERNEL_TAKING(structs_through_calls, "", Mixed mixed)
{
    Mixed result = changed(mixed, (signed char)in[id()], id() % 3, real(in[id()]));
    if (id() % 2)
        result = changed(result, -5, true, 0.5);
    float3 normal = crossed({real(in[id()]), 1, 2}, {3, real(in[id() + 1]), 0.25f});
    Rows{out} << add_up(result, id()) << (int)result.tag << (int)halved((short)in[id()]) << normal;
}

struct Link {
    const Link *next;
    const char *word;
    short weight;
};

__constant__ int primes[] = {2, 3, 5, 7, 11, 13, -17};
__constant__ double weights[2][3] = {{0.5, -1e100, 3}, {1e-320}};
__device__ u32 squares[8] = {0, 1, 4, 9, 16};
__device__ u32 *into_squares = &squares[2];
__constant__ const int *into_primes[] = {primes + 6, primes};
__device__ Link last = {nullptr, "last", -3};
__device__ Link middle = {&last, "middle", 20};
__device__ Link chain[2] = {{&last, "short", 7}, {&middle, "first", 100}};
__device__ u64 starts_at_zero[64];

KERNEL(initialised_variables, "")
{
    u32 sum = 0;
    for (const Link *link = &chain[id() % 2]; link; link = link->next)
        for (const char *c = link->word; *c; c++)
            sum = sum * 31 + *c * link->weight;
    Rows{out} << sum << primes[in[id()] % 7] << weights[id() % 2][id() % 3] << into_squares[id() % 6]
              << *into_primes[id() % 2] << starts_at_zero[id() % 64];
}

CALLED u32 through_any_space(const u32 *pointer)
{
    return *pointer * 16 + __isGlobal(pointer) + 2 * __isShared(pointer) + 4 * __isLocal(pointer) +
           8 * __isConstant(pointer);
}

CALLED void store_anywhere(u32 *pointer, u32 value)
{
    *pointer = value;
}

KERNEL(generic_addresses, "")
{
    __shared__ u32 shared[64];
    u32 local[3] = {1, 2, 3};
    shared[threadIdx.x] = 7;
    u32 *places[] = {&local[in[id()] % 3], &shared[threadIdx.x], &out[1000 + id()]};
    store_anywhere(places[id() % 3], in[id()]);
    __syncthreads();
    const u32 *sources[] = {&local[1], &shared[63 - threadIdx.x], &in[id()], (const u32 *)&primes[id() % 7]};
    u32 offset = (u32)__cvta_generic_to_shared(&shared[threadIdx.x]), loaded;
    asm volatile("ld.shared.u32 %0, [%1];" : "=r"(loaded) : "r"(offset) : "memory");
    Rows{out} << through_any_space(sources[in[id() + 128] % 4]) << loaded << *(u32 *)__cvta_shared_to_generic(offset);
}

KERNEL(static_and_dynamic_shared, "shared=704")
{
    extern __shared__ __align__(16) u8 arena[];
    __shared__ u8 odd[67];
    double *doubles = reinterpret_cast<double *>(arena);
    short *shorts = reinterpret_cast<short *>(doubles + 64);
    u32 t = threadIdx.x, size;
    doubles[t] = real(in[id()]), shorts[t] = (short)in[id()], arena[640 + t] = t, odd[t + 3] = ~t;
    __syncthreads();
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(size));
    Rows{out} << doubles[63 - t] << (int)shorts[t ^ 5] << arena[703 - t] << odd[66 - t] << size;
}

#ifndef __clang__
KERNEL(cache_hints, "")
{
    const uint2 *pairs = reinterpret_cast<const uint2 *>(in);
    u32 t = id(), sum = __ldca(in + t) + __ldcg(in + t + 1) + __ldcs(in + t + 2) + __ldlu(in + t + 3) + __ldcv(in + t);
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(in + t)));
    __stcg(out + t, sum + __ldg(pairs + t).y);
    __stcs(out + 128 + t, __ldg(reinterpret_cast<const short *>(in) + t));
    __stwt(reinterpret_cast<uint2 *>(out + 256) + t, __ldcs(pairs + t));
    __stwb(reinterpret_cast<char4 *>(out + 512) + t, __ldg(reinterpret_cast<const char4 *>(in) + t));
}
#endif

KERNEL(bit_fields_and_byte_copies, "")
{
    struct Fields {
        int small : 5;
        u32 middle : 13;
        s64 large : 37;
        u64 rest : 9;
    } fields;
    u8 bytes[24];
    memcpy(&fields, reinterpret_cast<const u8 *>(in) + id() * 3, 8);
    fields.middle += fields.small;
    memset(bytes, id(), sizeof bytes);
    memcpy(bytes + id() % 7, &fields, 1 + in[id()] % 8);
    memcpy(reinterpret_cast<u8 *>(out + 2000) + id() * 19, bytes, 19);
    Rows{out} << (int)fields.small << (u32)fields.middle << (s64)fields.large;
}

/* NVRTC has no alloca, and clang 20 gives it an alignment that the driver refuses. */
#if !defined __CUDACC_RTC__ && !defined __clang__
CALLED u32 on_a_growing_stack(const u32 *in, u32 count)
{
    u32 *values = static_cast<u32 *>(alloca(count * sizeof(u32)));
    for (u32 i = 0; i < count; i++)
        values[i] = in[i] + i;
    return through_any_space(&values[in[0] % count]);
}

KERNEL(stack_allocation, "")
{
    out[id()] = on_a_growing_stack(in + id(), 1 + id() % 9) + on_a_growing_stack(in, 3);
}
#endif

KERNEL(byte_code_interpreter, "")
{
    u32 a = in[id()], b = id();
    for (u32 at = 0; at < 20; at++) {
        switch (in[200 + id() * 3 + at] % 14) {
        case 0:
            a += b;
            break;
        case 1:
            a ^= b << 3;
            break;
        case 2:
            b = a * 5;
            break;
        case 3:
            a = __brev(a); /* falls through */
        case 4:
            b -= a;
            break;
        case 5:
            at += a & 1;
            continue;
        case 6:
            a /= b | 1;
            break;
        case 7:
            out[128 + id()] += a;
            break;
        case 8:
            b = in[a % 100];
            break;
        case 9:
            a = ~a;
            break;
        case 10:
            a = __popc(b) + a;
            break;
        case 12:
            if (a % 8 == 0)
                goto done;
            break;
        default:
            b++;
        }
        a++;
    }
done:
    out[id()] = a ^ b;
}

CALLED u32 fibonacci(u32 n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

CALLED void quick_sort(int *values, int count)
{
    if (count < 2)
        return;
    int pivot = values[count - 1], below = 0;
    for (int i = 0; i < count; i++) {
        int value = values[i];
        if (value <= pivot) {
            values[i] = values[below];
            values[below++] = value;
        }
    }
    quick_sort(values, below - 1);
    quick_sort(values + below, count - below);
}

CALLED u32 pong(u32 depth, u32 *above);

CALLED u32 ping(u32 depth, u32 *above)
{
    u32 mine[2] = {depth, *above * 3};
    u32 below = depth ? pong(depth - 1, &mine[depth % 2]) : 1;
    return below + mine[0] * mine[1];
}

CALLED u32 pong(u32 depth, u32 *above)
{
    *above += 11;
    return depth ? ping(depth - 1, above) ^ depth : 2;
}

KERNEL(recursion, "block=40")
{
    int values[7];
    for (int i = 0; i < 7; i++)
        values[i] = (int)in[id() * 7 + i];
    quick_sort(values, 7);
    u32 seed = in[id()];
    Rows{out} << fibonacci(id() % 9) << values[id() % 7] << ping(id() % 8, &seed);
}

typedef u32 (*Operation)(u32, u32);

CALLED u32 plus(u32 a, u32 b)
{
    return a + b;
}

CALLED u32 larger(u32 a, u32 b)
{
    return max(a, b);
}

CALLED u32 repeated(u32 a, u32 b)
{
    for (u32 i = 0; i < b % 5; i++)
        a = a * 3 + fibonacci(i);
    return a;
}

__device__ Operation operations[] = {plus, larger, repeated};
__constant__ Operation favourite = larger;

KERNEL(function_pointers, "")
{
    __shared__ Operation chosen[64];
    chosen[threadIdx.x] = in[id()] & 64 ? plus : repeated;
    __syncthreads();
    u32 a = in[id()], b = in[id() + 128];
    Rows{out} << operations[a % 3](a, b) << chosen[63 - threadIdx.x](a, b) << favourite(a, b)
              << (operations[b % 3] == chosen[threadIdx.x]);
}

CALLED u32 sum_of_block(u32 value)
{
    __shared__ u32 sums[2];
    for (int step = 16; step; step /= 2)
        value += __shfl_down_sync(ALL, value, step);
    __syncthreads();
    if (lane() == 0)
        sums[threadIdx.x / 32] = value;
    __syncthreads();
    return sums[0] + sums[1];
}

KERNEL(barriers_in_a_called_function, "")
{
    u32 first = sum_of_block(in[id()]);
    out[id()] = sum_of_block(first % (id() + 1));
}

struct Shape {
    __device__ virtual int area() const
    {
        return -1;
    }
    __device__ virtual ~Shape()
    {
    }
};

struct Named {
    char letter = 'n';
    __device__ virtual int name()
    {
        return letter;
    }
};

struct Square : Shape {
    int side;
    __device__ Square(int side) : side(side)
    {
    }
    __device__ int area() const override
    {
        return side * side;
    }
};

struct Triangle : Named, Shape {
    int base, height;
    u32 *destroyed;
    __device__ Triangle(int base, u32 *destroyed) : base(base), height(base % 7), destroyed(destroyed)
    {
    }
    __device__ int area() const override
    {
        return base * height / 2;
    }
    __device__ int name() override
    {
        return letter + height;
    }
    __device__ ~Triangle() override
    {
        atomicAdd(destroyed, 1);
    }
};

CALLED int measure(const Shape &shape)
{
    return shape.area();
}

KERNEL(virtual_calls, "")
{
    Square square(in[id()] % 100);
    Triangle triangle(in[id()] % 1000, out + 1000);
    Named plain, *named = id() % 3 ? &plain : &triangle;
    Rows{out} << measure(in[id()] & 256 ? (Shape &)square : triangle) << named->name();
}

KERNEL(new_and_delete, "block=40")
{
    Shape *shape = id() % 3 ? (Shape *)new Square(id()) : new Triangle(id(), out + 1000);
    u16 *numbers = new u16[1 + id() % 5]();
    numbers[id() % 5] += 9;
    Rows{out} << measure(*shape) << numbers[0];
    delete[] numbers;
    delete shape;
}

KERNEL(lists_on_the_heap, "block=32")
{
    struct Node {
        Node *next;
        u32 value;
    };
    __shared__ Node *heads[32];
    Node *head = nullptr;
    for (u32 i = 0; i < id() % 4; i++) {
        Node *node = static_cast<Node *>(malloc(sizeof(Node)));
        *node = {head, in[id() * 4 + i]};
        head = node;
    }
    heads[threadIdx.x] = head;
    __syncthreads();
    for (Node *node = heads[31 - threadIdx.x], *next; node; node = next) {
        out[id()] = out[id()] * 3 + node->value + (u64)node % 16;
        next = node->next;
        free(node);
    }
}

KERNEL(printing_integers, "block=3")
{
    u32 x = in[id()];
    assert(blockDim.x == 3);
    out[id()] = printf("%u: %d %5i|%-6u|%08x %#X %o %c %hd %lld %llu %lx %+d %% end\n", id(), x, x % 99, x % 77, x, x,
                       x, 'a' + id(), (short)x, (s64)wide(in, id()), wide(in, id()), (unsigned long)x << 9, x >> 9);
    if (id() == 4)
        out[10] = printf("no arguments\n");
}

KERNEL(printing_floats_and_strings, "block=3")
{
    float x = real(in[id()]) * 1000;
    const char *word = id() % 2 ? chain[1].word : "even";
    printf("%u: %f %.2f %10.3e %g %G %a [%s] [%8s] [%-7.2s] %f\n", id(), x, x, x, x / 1e9, x * 1e20, x, word, word,
           word, 1 / (x - x));
}

struct Counter {
    u32 count;

    __device__ u32 plus(u32 x)
    {
        return count + x;
    }
    __device__ u32 minus(u32 x)
    {
        return count - x;
    }
    __device__ virtual u32 times(u32 x)
    {
        return count * x;
    }
};

CALLED u32 apply_member(Counter &counter, u32 (Counter::*member)(u32), u32 x)
{
    return (counter.*member)(x);
}

KERNEL(pointers_to_members, "")
{
    u32 (Counter::*members[])(u32) = {&Counter::plus, &Counter::minus, &Counter::times};
    Counter counter;
    counter.count = id();
    Rows{out} << apply_member(counter, members[in[id()] % 3], in[id()]);
}

#if !defined __clang__ && !defined __CUDACC_RTC__
CALLED u64 add_ints_and_doubles(int count, ...)
{
    va_list rest;
    va_start(rest, count);
    u64 sum = 0;
    for (int i = 0; i < count; i++)
        sum = sum * 3 + (i % 2 ? (u64)va_arg(rest, double) : va_arg(rest, u32));
    va_end(rest);
    return sum;
}

KERNEL(variadic_function, "")
{
    Rows{out} << add_ints_and_doubles(3, in[id()], (double)id(), 5u) << add_ints_and_doubles(0);
}

/* A GPU's printf knows neither of these, and prints the format as it stands. */
KERNEL(printing_sizes, "grid=1 block=1")
{
    printf("%zu %zd %zx\n", (size_t)in[0] << 9, (size_t)-5, (size_t)in[512] << 20);
}

KERNEL(printing_with_a_given_precision, "grid=1 block=1")
{
    printf("%.*f|%.*s|\n", 3, 1.23456, 2, "abcdef");
}
#endif

KERNEL(loop_with_two_entries, "")
{
    u32 x = in[id()], left = x % 9;
    if (x & 16)
        goto second;
    do {
        x = x * 3 + 1;
    second:
        x ^= x >> 3;
    } while (left--);
    Rows{out} << __shfl_xor_sync(ALL, x, 5) << __ballot_sync(ALL, x & 8);
}

KERNEL(special_register_as_a_vector, "block=8,4,2")
{
    uint4 place;
    asm("mov.v4.u32 {%0, %1, %2, %3}, %%tid;" : "=r"(place.x), "=r"(place.y), "=r"(place.z), "=r"(place.w));
    Rows{out} << place.x << place.y << place.z;
}

KERNEL(special_registers, "grid=2,1,2 block=5,3,3")
{
    u32 number, below, above, own;
    asm("mov.u32 %0, %%laneid; mov.u32 %1, %%lanemask_lt; mov.u32 %2, %%lanemask_ge; mov.u32 %3, %%lanemask_eq;"
        : "=r"(number), "=r"(below), "=r"(above), "=r"(own));
    s64 start = clock64();
    while (clock64() - start < 200)
        __nanosleep(20);
    Rows{out} << number << below << above << own << warpSize;
}
