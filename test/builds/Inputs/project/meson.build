# A project that knows nothing of cucheck.
project('plain', 'cpp', 'cuda', default_options: ['cpp_std=c++17'])
cuda = dependency('cuda', modules: ['cudart'])

steps = static_library('steps', 'steps/fill.cu', 'steps/offset.cu',
  cuda_args: ['-rdc=true', '-DFACTOR=2'])
executable('app', 'main.cpp', 'fetch.cpp', objects: steps.extract_all_objects(recursive: false),
  dependencies: cuda, link_language: 'cuda')
