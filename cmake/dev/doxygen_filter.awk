# Prepares a header for Doxygen. Every line keeps its number, so warnings point to the right one.

# Doxygen takes this field of some structs in `detail` for the declaration of a C++20 module.
{ sub(/ module = none;/, " module_ = none;") }

# Doxygen asks no comment of a class without members, such as an error, so each gets a hidden one.
/^ *class .* [{]([}];)?$/ { sub(/[{]/, "{ int hidden_;") }
/^ *struct .* [{]([}];)?$/ { sub(/[{]/, "{ private: int hidden_; public:") }

# A field's trailing comment goes into its struct's table whole, and not only its first sentence.
{ sub(/\/\/\/< /, "///< \\brief ") }

# A comment that starts with @{ is copied to each declaration up to @}. Doxygen's own member groups
# would list those fields last, and designated initializers need their true order.
/^ *\/\/\/ @[{]/ {
  indent = index($0, "/")
  shared = substr($0, indent + 6)
  between_declarations = 1
  print ""
  next
}
/^ *\/\/\/ @[}]/ {
  indent = 0
  print ""
  next
}
indent && index($0, "/// ") == indent {
  shared = shared substr($0, indent + 3)
  print ""
  next
}
indent && NF {
  if (between_declarations && match($0, /[^ ]/) == indent) printf "/** \\brief%s */", shared
  between_declarations = /[;}]$/
}

{ print }
