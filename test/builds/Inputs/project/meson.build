# A project that knows nothing of cucheck.
project('plain', 'cpp', 'cuda', default_options: ['cpp_std=c++17'])
executable('app', 'main.cpp', 'fetch.cpp', 'steps/fill.cu', 'steps/offset.cu',
  cuda_args: ['-rdc=true', '-DFACTOR=2'], dependencies: dependency('cuda'))
