cmake_minimum_required(VERSION 3.16)
project(notes C)
add_executable(notes src/main.c)
