#include "core/memory/Textures.h"

#include "core/Operation.h"

#include <cstring>

namespace cucheck {
namespace {

/// By context, kind and handle. CUDA reuses its handles, so the destroyed ones
/// do not pile up.
struct Textures : std::map<std::tuple<uint64_t, bool, uint64_t>, TextureRef> {};

} // namespace

static Shape lineOf(size_t Bytes) {
  return {{Axis{{static_cast<int64_t>(std::min<size_t>(Bytes, INT64_MAX)),
                 "sizeInBytes"}}}};
}

static Shape rowsOf(size_t Width, uint32_t TexelSize, size_t Height,
                    size_t Pitch) {
  auto Clamped = [](uint64_t Value, const char *Name) {
    return Term{static_cast<int64_t>(std::min<uint64_t>(Value, INT64_MAX)),
                Name};
  };
  return {
      {Axis{Clamped(multiplyAdd(Width, TexelSize, 0),
                    intern(cat("width * ", TexelSize)))},
       Axis{Clamped(Height, "height"), Clamped(Pitch, "pitchInBytes"), "row"}}};
}

TextureResource resourceOf(const cudaResourceDesc *Given) {
  if (!Given)
    return {};
  auto SizeOf = [](const cudaChannelFormatDesc &Format) {
    return static_cast<uint32_t>(Format.x + Format.y + Format.z + Format.w) / 8;
  };
  const auto &Line = Given->res.linear;
  const auto &Rows = Given->res.pitch2D;
  switch (Given->resType) {
  case cudaResourceTypeArray:
    return {Given->res.array.array, /*IsArray=*/true};
  case cudaResourceTypeMipmappedArray:
    return {Given->res.mipmap.mipmap, /*IsArray=*/true};
  case cudaResourceTypeLinear:
    return {Line.devPtr, false, lineOf(Line.sizeInBytes), SizeOf(Line.desc)};
  case cudaResourceTypePitch2D:
    return {
        Rows.devPtr, false,
        rowsOf(Rows.width, SizeOf(Rows.desc), Rows.height, Rows.pitchInBytes),
        SizeOf(Rows.desc)};
  }
  return {};
}

static uint32_t channelSize(CUarray_format Format) {
  switch (Format) {
  case CU_AD_FORMAT_UNSIGNED_INT8:
  case CU_AD_FORMAT_SIGNED_INT8:
    return 1;
  case CU_AD_FORMAT_UNSIGNED_INT16:
  case CU_AD_FORMAT_SIGNED_INT16:
  case CU_AD_FORMAT_HALF:
    return 2;
  case CU_AD_FORMAT_UNSIGNED_INT32:
  case CU_AD_FORMAT_SIGNED_INT32:
  case CU_AD_FORMAT_FLOAT:
    return 4;
  default:
    return 0;
  }
}

TextureResource resourceOf(const CUDA_RESOURCE_DESC *Given) {
  if (!Given)
    return {};
  const auto &Line = Given->res.linear;
  const auto &Rows = Given->res.pitch2D;
  switch (Given->resType) {
  case CU_RESOURCE_TYPE_ARRAY:
    return {Given->res.array.hArray, /*IsArray=*/true};
  case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
    return {Given->res.mipmap.hMipmappedArray, /*IsArray=*/true};
  case CU_RESOURCE_TYPE_LINEAR:
    return {toPointer(Line.devPtr), false, lineOf(Line.sizeInBytes),
            channelSize(Line.format) * Line.numChannels};
  case CU_RESOURCE_TYPE_PITCH2D:
    uint32_t Size = channelSize(Rows.format) * Rows.numChannels;
    return {toPointer(Rows.devPtr), false,
            rowsOf(Rows.width, Size, Rows.height, Rows.pitchInBytes), Size};
  }
  return {};
}

bool Texture::isStale() const {
  CUDA_RESOURCE_DESC Now{};
  RelaxedCapture Relaxed;
  CUresult Result = IsSurface
                        ? driver().cuSurfObjectGetResourceDesc(&Now, Handle)
                        : driver().cuTexObjectGetResourceDesc(&Now, Handle);
  // For an array that has been freed, the driver gives null.
  const void *Current = resourceOf(&Now).Memory;
  return Result == CUDA_SUCCESS &&
         (Destroyed || (Current && Current != Memory));
}

/// Needs the state lock.
static TextureRef findTexture(bool IsSurface, uint64_t Handle) {
  Textures &All = singleton<Textures>();
  auto Found = All.find({currentContextId(), IsSurface, Handle});
  return Found == All.end() ? nullptr : Found->second;
}

std::vector<TextureArgument> findTextures(const ApiCall &C,
                                          const LaunchRequest &Request) {
  std::vector<TextureArgument> Found;
  const abi::Site &Site = C.site();
  for (unsigned I = 0; Request.Arguments && I < Site.NumArguments; ++I) {
    const abi::Argument &Each = Site.Arguments[I];
    // The plugin gives a handle's type a name and no size.
    if (Each.TypeSize || !*Each.Type)
      continue;
    bool IsSurface = !std::strcmp(Each.Type, "cudaSurfaceObject_t");
    if (!IsSurface && std::strcmp(Each.Type, "cudaTextureObject_t") != 0)
      continue;
    StateLock Lock;
    if (TextureRef Given = findTexture(
            IsSurface, *static_cast<const uint64_t *>(Request.Arguments[I])))
      Found.push_back({std::move(Given), C.argument(I).Name});
  }
  return Found;
}

void op::lookUp(ApiCall &C, CreateTexture &Op) {
  const TextureResource &Resource = Op.Resource;
  if (Resource.IsArray || !Resource.Memory)
    return;
  Op.Shared.Pointer = Resource.Memory;
  lookUp(C, Op.Shared);
  if (!Resource.TexelSize)
    return;
  Op.Texels = {"",
               NoArgument,
               addressOf(Resource.Memory),
               ElementType{"byte", 1},
               Resource.Texels,
               Operand::Reads};
  findOperand(C, *Op.Texels, nullptr);
}

void op::perform(ApiCall &C, CreateTexture &Op) {
  perform(C, Op.Shared);
  if (!C.succeeded())
    return;
  Place At = C.place();
  StateLock Lock;
  singleton<Textures>()[{currentContextId(), Op.IsSurface, *Op.Out}] =
      std::make_shared<Texture>(Texture{
          *Op.Out, Op.IsSurface, Op.Resource.Memory,
          Op.Resource.IsArray ? registry().Arrays.findLive(Op.Resource.Memory)
                              : Op.Shared.Object,
          At});
}

// Once it is destroyed, another thread may get the same handle.
void op::lookUp(ApiCall &C, DestroyTexture &Op) {
  Place At = C.place();
  StateLock Lock;
  TextureRef Found = findTexture(Op.IsSurface, Op.Handle);
  if (Found && !Found->Destroyed) {
    Found->Destroyed = At;
    Op.Destroyed = std::move(Found);
  }
}

} // namespace cucheck
