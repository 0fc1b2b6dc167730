project('plain', 'cpp', 'cuda', default_options: ['cpp_std=c++17'])
# Meson cannot find the toolkit in every layout; cucheck++ can.
executable('app', 'main.cpp', 'fetch.cpp', 'steps/fill.cu', 'steps/offset.cu',
  cuda_args: ['-rdc=true', '-DFACTOR=2'], dependencies: dependency('cuda', required: false))
