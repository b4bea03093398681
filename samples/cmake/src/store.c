#include "store.h"

#include <string.h>
#include <zlib.h>

unsigned long store_checksum(const char *text) {
    return crc32(0, (const unsigned char *)text, (unsigned)strlen(text));
}
