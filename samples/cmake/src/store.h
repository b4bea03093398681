unsigned long store_checksum(const char *text);
