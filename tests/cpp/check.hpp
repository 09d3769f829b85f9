// The little that the C++ tests need of a framework.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

std::vector<std::pair<const char*, void (*)()>>& allTests();

#define TEST(name)                                                              \
  static void name();                                                           \
  static const bool name##Added = (allTests().emplace_back(#name, name), true); \
  static void name()

#define CHECK(...) \
  ((__VA_ARGS__) ? void() : throw std::runtime_error(std::to_string(__LINE__) + ": " #__VA_ARGS__))

/// Whether the call throws an Error whose message holds the phrase.
template <class Error, class Call>
bool throws(const char* phrase, Call call) {
  try {
    call();
  } catch (const Error& error) {
    return std::string(error.what()).find(phrase) != std::string::npos;
  }
  return false;
}
