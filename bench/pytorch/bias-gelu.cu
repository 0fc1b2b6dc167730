// A typical small extension: a fused bias and GELU, forward and backward.

#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

__global__ void forward(float *out, const float *in, const float *bias,
                        int width, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count)
    return;
  float x = in[i] + bias[i % width];
  out[i] = x * normcdff(x);
}

__global__ void backward(float *out, const float *grad, const float *in,
                         const float *bias, int width, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count)
    return;
  float x = in[i] + bias[i % width];
  out[i] = grad[i] * (normcdff(x) + x * 0.3989423f * expf(-0.5f * x * x));
}

static float *data(const at::Tensor &t) { return t.data_ptr<float>(); }

static at::Tensor runForward(at::Tensor in, at::Tensor bias) {
  at::Tensor out = in.new_empty(in.sizes());
  int count = in.numel();
  forward<<<(count + 255) / 256, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(
      data(out), data(in), data(bias), bias.numel(), count);
  return out;
}

static at::Tensor runBackward(at::Tensor grad, at::Tensor in, at::Tensor bias) {
  at::Tensor out = in.new_empty(in.sizes());
  int count = in.numel();
  backward<<<(count + 255) / 256, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(
      data(out), data(grad), data(in), data(bias), bias.numel(), count);
  return out;
}

TORCH_LIBRARY(bias_gelu, m) {
  m.def("forward", runForward);
  m.def("backward", runBackward);
}
