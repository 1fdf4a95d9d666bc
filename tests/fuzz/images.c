/* Code images. The input is the file. */
#include "decode/code/code_map.h"
#include "tests/fuzz/targets.h"

static void probe_image(Image *image)
{
    const Context anywhere = {0};
    g_autoptr(CodeMap) code = code_map_new();
    code_map_add(code, image, &anywhere);
    CodeReader reader = code_reader(code, &anywhere);
    for (unsigned i = 0; i < MIN(image->segments->len, 16); i++) {
        const ImageSegment *segment = &g_array_index(image->segments, ImageSegment, i);
        const uint64_t places[] = {0, segment->size / 2, segment->size - 1};
        for (size_t j = 0; j < G_N_ELEMENTS(places); j++) {
            uint32_t opcode;
            code_read_opcode(&reader, segment->address + places[j], ISA_A32, &opcode);
            code_map_place(code, &anywhere, segment->address + places[j]);
        }
    }
}

static void fuzz_image(Image *(*load)(GBytes *, const char *, uint64_t, GError **),
                       const uint8_t *bytes, size_t size)
{
    g_autoptr(GBytes) content = g_bytes_new(bytes, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Image) image = load(content, "input", 0, &error);
    if (image)
        probe_image(image);
    else
        g_assert(error && !strchr(error->message, '\n'));
}

static void fuzz_elf(const uint8_t *bytes, size_t size)
{
    fuzz_image(image_new_elf, bytes, size);
}

static void fuzz_hex(const uint8_t *bytes, size_t size)
{
    fuzz_image(image_new_hex, bytes, size);
}

const FuzzTarget image_targets[] = {{"elf", fuzz_elf}, {"hex", fuzz_hex}, {0}};
