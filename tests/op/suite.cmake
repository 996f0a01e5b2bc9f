add_dependencies(${suite} opsmith)
