#include <stdio.h>

#include "store.h"

int main(void) {
    printf("%08lx\n", store_checksum("a note"));
    return 0;
}
