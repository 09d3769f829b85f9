cmake_minimum_required(VERSION 3.21)
project(house_prices LANGUAGES CXX)

find_package(fastols REQUIRED)
add_executable(house_prices house_prices.cpp)
target_link_libraries(house_prices PRIVATE fastols::fastols)
