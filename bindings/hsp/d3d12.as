; Direct3D 12 for HSP. generate.sh makes this file from Microsoft's DirectX-Headers (MIT licence).
; The numbers are vtable slots. A method that returns a struct takes the place for it first.
#ifndef D3D12_DEFINITIONS
#define global D3D12_DEFINITIONS

#define global IID_ID3D10Blob "{8BA5FB08-5195-40E2-AC58-0D989C3A0102}"
#usecom global ID3D10Blob IID_ID3D10Blob "{}"
#comfunc global ID3D10Blob_GetBufferPointer 3
#comfunc global ID3D10Blob_GetBufferSize 4

#define global IID_ID3D12Object "{C4FEC28F-7966-4E95-9F94-F431CB56C3B8}"
#usecom global ID3D12Object IID_ID3D12Object "{}"
#comfunc global ID3D12Object_GetPrivateData 3 var,var,sptr
#comfunc global ID3D12Object_SetPrivateData 4 var,int,sptr
#comfunc global ID3D12Object_SetPrivateDataInterface 5 var,sptr
#comfunc global ID3D12Object_SetName 6 wstr

#define global IID_ID3D12DeviceChild "{905DB94B-A00C-4140-9DF5-2B64CA9EA357}"
#usecom global ID3D12DeviceChild IID_ID3D12DeviceChild "{}"
#comfunc global ID3D12DeviceChild_GetDevice 7 var,var

#define global IID_ID3D12Pageable "{63EE58FB-1268-4835-86DA-F008CE62F0D6}"
#usecom global ID3D12Pageable IID_ID3D12Pageable "{}"

#define global IID_ID3D12RootSignature "{C54A6B66-72DF-4EE8-8BE5-A946A1429214}"
#usecom global ID3D12RootSignature IID_ID3D12RootSignature "{}"

#define global IID_ID3D12Heap "{6B3B2502-6E51-45B3-90EE-9884265E8DF3}"
#usecom global ID3D12Heap IID_ID3D12Heap "{}"
#comfunc global ID3D12Heap_GetDesc 8 var

#define global IID_ID3D12Resource "{696442BE-A72E-4059-BC79-5B5C98040FAD}"
#usecom global ID3D12Resource IID_ID3D12Resource "{}"
#comfunc global ID3D12Resource_Map 8 int,var,var
#comfunc global ID3D12Resource_Unmap 9 int,var
#comfunc global ID3D12Resource_GetDesc 10 var
#comfunc global ID3D12Resource_GetGPUVirtualAddress 11
#comfunc global ID3D12Resource_WriteToSubresource 12 int,var,sptr,int,int
#comfunc global ID3D12Resource_ReadFromSubresource 13 sptr,int,int,int,var
#comfunc global ID3D12Resource_GetHeapProperties 14 var,var

#define global IID_ID3D12CommandAllocator "{6102DEE4-AF59-4B09-B999-B44D73F09B24}"
#usecom global ID3D12CommandAllocator IID_ID3D12CommandAllocator "{}"
#comfunc global ID3D12CommandAllocator_Reset 8

#define global IID_ID3D12Fence "{0A753DCF-C4D8-4B91-ADF6-BE5A60D95A76}"
#usecom global ID3D12Fence IID_ID3D12Fence "{}"
#comfunc global ID3D12Fence_GetCompletedValue 8
#comfunc global ID3D12Fence_SetEventOnCompletion 9 int64,sptr
#comfunc global ID3D12Fence_Signal 10 int64

#define global IID_ID3D12PipelineState "{765A30F3-F624-4C6F-A828-ACE948622445}"
#usecom global ID3D12PipelineState IID_ID3D12PipelineState "{}"
#comfunc global ID3D12PipelineState_GetCachedBlob 8 var

#define global IID_ID3D12DescriptorHeap "{8EFB471D-616C-4F49-90F7-127BB763FA51}"
#usecom global ID3D12DescriptorHeap IID_ID3D12DescriptorHeap "{}"
#comfunc global ID3D12DescriptorHeap_GetDesc 8 var
#comfunc global ID3D12DescriptorHeap_GetCPUDescriptorHandleForHeapStart 9 var
#comfunc global ID3D12DescriptorHeap_GetGPUDescriptorHandleForHeapStart 10 var

#define global IID_ID3D12QueryHeap "{0D9658AE-ED45-469E-A61D-970EC583CAB4}"
#usecom global ID3D12QueryHeap IID_ID3D12QueryHeap "{}"

#define global IID_ID3D12CommandSignature "{C36A797C-EC80-4F0A-8985-A7B2475082D1}"
#usecom global ID3D12CommandSignature IID_ID3D12CommandSignature "{}"

#define global IID_ID3D12CommandList "{7116D91C-E7E4-47CE-B8C6-EC8168F437E5}"
#usecom global ID3D12CommandList IID_ID3D12CommandList "{}"
#comfunc global ID3D12CommandList_GetType 8

#define global IID_ID3D12GraphicsCommandList "{5B160D0F-AC1B-4185-8BA8-B3AE42A5A455}"
#usecom global ID3D12GraphicsCommandList IID_ID3D12GraphicsCommandList "{}"
#comfunc global ID3D12GraphicsCommandList_Close 9
#comfunc global ID3D12GraphicsCommandList_Reset 10 sptr,sptr
#comfunc global ID3D12GraphicsCommandList_ClearState 11 sptr
#comfunc global ID3D12GraphicsCommandList_DrawInstanced 12 int,int,int,int
#comfunc global ID3D12GraphicsCommandList_DrawIndexedInstanced 13 int,int,int,int,int
#comfunc global ID3D12GraphicsCommandList_Dispatch 14 int,int,int
#comfunc global ID3D12GraphicsCommandList_CopyBufferRegion 15 sptr,int64,sptr,int64,int64
#comfunc global ID3D12GraphicsCommandList_CopyTextureRegion 16 var,int,int,int,var,var
#comfunc global ID3D12GraphicsCommandList_CopyResource 17 sptr,sptr
#comfunc global ID3D12GraphicsCommandList_CopyTiles 18 sptr,var,var,sptr,int64,int
#comfunc global ID3D12GraphicsCommandList_ResolveSubresource 19 sptr,int,sptr,int,int
#comfunc global ID3D12GraphicsCommandList_IASetPrimitiveTopology 20 int
#comfunc global ID3D12GraphicsCommandList_RSSetViewports 21 int,var
#comfunc global ID3D12GraphicsCommandList_RSSetScissorRects 22 int,var
#comfunc global ID3D12GraphicsCommandList_OMSetBlendFactor 23 var
#comfunc global ID3D12GraphicsCommandList_OMSetStencilRef 24 int
#comfunc global ID3D12GraphicsCommandList_SetPipelineState 25 sptr
#comfunc global ID3D12GraphicsCommandList_ResourceBarrier 26 int,var
#comfunc global ID3D12GraphicsCommandList_ExecuteBundle 27 sptr
#comfunc global ID3D12GraphicsCommandList_SetDescriptorHeaps 28 int,var
#comfunc global ID3D12GraphicsCommandList_SetComputeRootSignature 29 sptr
#comfunc global ID3D12GraphicsCommandList_SetGraphicsRootSignature 30 sptr
#comfunc global ID3D12GraphicsCommandList_SetComputeRootDescriptorTable 31 int,int64
#comfunc global ID3D12GraphicsCommandList_SetGraphicsRootDescriptorTable 32 int,int64
#comfunc global ID3D12GraphicsCommandList_SetComputeRoot32BitConstant 33 int,int,int
#comfunc global ID3D12GraphicsCommandList_SetGraphicsRoot32BitConstant 34 int,int,int
#comfunc global ID3D12GraphicsCommandList_SetComputeRoot32BitConstants 35 int,int,sptr,int
#comfunc global ID3D12GraphicsCommandList_SetGraphicsRoot32BitConstants 36 int,int,sptr,int
#comfunc global ID3D12GraphicsCommandList_SetComputeRootConstantBufferView 37 int,int64
#comfunc global ID3D12GraphicsCommandList_SetGraphicsRootConstantBufferView 38 int,int64
#comfunc global ID3D12GraphicsCommandList_SetComputeRootShaderResourceView 39 int,int64
#comfunc global ID3D12GraphicsCommandList_SetGraphicsRootShaderResourceView 40 int,int64
#comfunc global ID3D12GraphicsCommandList_SetComputeRootUnorderedAccessView 41 int,int64
#comfunc global ID3D12GraphicsCommandList_SetGraphicsRootUnorderedAccessView 42 int,int64
#comfunc global ID3D12GraphicsCommandList_IASetIndexBuffer 43 var
#comfunc global ID3D12GraphicsCommandList_IASetVertexBuffers 44 int,int,var
#comfunc global ID3D12GraphicsCommandList_SOSetTargets 45 int,int,var
#comfunc global ID3D12GraphicsCommandList_OMSetRenderTargets 46 int,var,int,var
#comfunc global ID3D12GraphicsCommandList_ClearDepthStencilView 47 sptr,int,float,int,int,var
#comfunc global ID3D12GraphicsCommandList_ClearRenderTargetView 48 sptr,var,int,var
#comfunc global ID3D12GraphicsCommandList_ClearUnorderedAccessViewUint 49 int64,sptr,sptr,var,int,var
#comfunc global ID3D12GraphicsCommandList_ClearUnorderedAccessViewFloat 50 int64,sptr,sptr,var,int,var
#comfunc global ID3D12GraphicsCommandList_DiscardResource 51 sptr,var
#comfunc global ID3D12GraphicsCommandList_BeginQuery 52 sptr,int,int
#comfunc global ID3D12GraphicsCommandList_EndQuery 53 sptr,int,int
#comfunc global ID3D12GraphicsCommandList_ResolveQueryData 54 sptr,int,int,int,sptr,int64
#comfunc global ID3D12GraphicsCommandList_SetPredication 55 sptr,int64,int
#comfunc global ID3D12GraphicsCommandList_SetMarker 56 int,sptr,int
#comfunc global ID3D12GraphicsCommandList_BeginEvent 57 int,sptr,int
#comfunc global ID3D12GraphicsCommandList_EndEvent 58
#comfunc global ID3D12GraphicsCommandList_ExecuteIndirect 59 sptr,int,sptr,int64,sptr,int64

#define global IID_ID3D12GraphicsCommandList1 "{553103FB-1FE7-4557-BB38-946D7D0E7CA7}"
#usecom global ID3D12GraphicsCommandList1 IID_ID3D12GraphicsCommandList1 "{}"
#comfunc global ID3D12GraphicsCommandList1_AtomicCopyBufferUINT 60 sptr,int64,sptr,int64,int,var,var
#comfunc global ID3D12GraphicsCommandList1_AtomicCopyBufferUINT64 61 sptr,int64,sptr,int64,int,var,var
#comfunc global ID3D12GraphicsCommandList1_OMSetDepthBounds 62 float,float
#comfunc global ID3D12GraphicsCommandList1_SetSamplePositions 63 int,int,var
#comfunc global ID3D12GraphicsCommandList1_ResolveSubresourceRegion 64 sptr,int,int,int,sptr,int,var,int,int
#comfunc global ID3D12GraphicsCommandList1_SetViewInstanceMask 65 int

#define global IID_ID3D12GraphicsCommandList2 "{38C3E585-FF17-412C-9150-4FC6F9D72A28}"
#usecom global ID3D12GraphicsCommandList2 IID_ID3D12GraphicsCommandList2 "{}"
#comfunc global ID3D12GraphicsCommandList2_WriteBufferImmediate 66 int,var,var

#define global IID_ID3D12GraphicsCommandList3 "{6FDA83A7-B84C-4E38-9AC8-C7BD22016B3D}"
#usecom global ID3D12GraphicsCommandList3 IID_ID3D12GraphicsCommandList3 "{}"
#comfunc global ID3D12GraphicsCommandList3_SetProtectedResourceSession 67 sptr

#define global IID_ID3D12GraphicsCommandList4 "{8754318E-D3A9-4541-98CF-645B50DC4874}"
#usecom global ID3D12GraphicsCommandList4 IID_ID3D12GraphicsCommandList4 "{}"
#comfunc global ID3D12GraphicsCommandList4_BeginRenderPass 68 int,var,var,int
#comfunc global ID3D12GraphicsCommandList4_EndRenderPass 69
#comfunc global ID3D12GraphicsCommandList4_InitializeMetaCommand 70 sptr,sptr,sptr
#comfunc global ID3D12GraphicsCommandList4_ExecuteMetaCommand 71 sptr,sptr,sptr
#comfunc global ID3D12GraphicsCommandList4_BuildRaytracingAccelerationStructure 72 var,int,var
#comfunc global ID3D12GraphicsCommandList4_EmitRaytracingAccelerationStructurePostbuildInfo 73 var,int,var
#comfunc global ID3D12GraphicsCommandList4_CopyRaytracingAccelerationStructure 74 int64,int64,int
#comfunc global ID3D12GraphicsCommandList4_SetPipelineState1 75 sptr
#comfunc global ID3D12GraphicsCommandList4_DispatchRays 76 var

#define global IID_ID3D12CommandQueue "{0EC870A6-5D7E-4C22-8CFC-5BAAE07616ED}"
#usecom global ID3D12CommandQueue IID_ID3D12CommandQueue "{}"
#comfunc global ID3D12CommandQueue_UpdateTileMappings 8 sptr,int,var,var,sptr,int,var,var,var,int
#comfunc global ID3D12CommandQueue_CopyTileMappings 9 sptr,var,sptr,var,var,int
#comfunc global ID3D12CommandQueue_ExecuteCommandLists 10 int,var
#comfunc global ID3D12CommandQueue_SetMarker 11 int,sptr,int
#comfunc global ID3D12CommandQueue_BeginEvent 12 int,sptr,int
#comfunc global ID3D12CommandQueue_EndEvent 13
#comfunc global ID3D12CommandQueue_Signal 14 sptr,int64
#comfunc global ID3D12CommandQueue_Wait 15 sptr,int64
#comfunc global ID3D12CommandQueue_GetTimestampFrequency 16 var
#comfunc global ID3D12CommandQueue_GetClockCalibration 17 var,var
#comfunc global ID3D12CommandQueue_GetDesc 18 var

#define global IID_ID3D12Device "{189819F1-1DB6-4B57-BE54-1821339B85F7}"
#usecom global ID3D12Device IID_ID3D12Device "{}"
#comfunc global ID3D12Device_GetNodeCount 7
#comfunc global ID3D12Device_CreateCommandQueue 8 var,var,var
#comfunc global ID3D12Device_CreateCommandAllocator 9 int,var,var
#comfunc global ID3D12Device_CreateGraphicsPipelineState 10 var,var,var
#comfunc global ID3D12Device_CreateComputePipelineState 11 var,var,var
#comfunc global ID3D12Device_CreateCommandList 12 int,int,sptr,sptr,var,var
#comfunc global ID3D12Device_CheckFeatureSupport 13 int,sptr,int
#comfunc global ID3D12Device_CreateDescriptorHeap 14 var,var,var
#comfunc global ID3D12Device_GetDescriptorHandleIncrementSize 15 int
#comfunc global ID3D12Device_CreateRootSignature 16 int,sptr,sptr,var,var
#comfunc global ID3D12Device_CreateConstantBufferView 17 var,sptr
#comfunc global ID3D12Device_CreateShaderResourceView 18 sptr,var,sptr
#comfunc global ID3D12Device_CreateUnorderedAccessView 19 sptr,sptr,var,sptr
#comfunc global ID3D12Device_CreateRenderTargetView 20 sptr,var,sptr
#comfunc global ID3D12Device_CreateDepthStencilView 21 sptr,var,sptr
#comfunc global ID3D12Device_CreateSampler 22 var,sptr
#comfunc global ID3D12Device_CopyDescriptors 23 int,var,var,int,var,var,int
#comfunc global ID3D12Device_CopyDescriptorsSimple 24 int,sptr,sptr,int
#comfunc global ID3D12Device_GetResourceAllocationInfo 25 var,int,int,var
#comfunc global ID3D12Device_GetCustomHeapProperties 26 var,int,int
#comfunc global ID3D12Device_CreateCommittedResource 27 var,int,var,int,var,var,var
#comfunc global ID3D12Device_CreateHeap 28 var,var,var
#comfunc global ID3D12Device_CreatePlacedResource 29 sptr,int64,var,int,var,var,var
#comfunc global ID3D12Device_CreateReservedResource 30 var,int,var,var,var
#comfunc global ID3D12Device_CreateSharedHandle 31 sptr,var,int,wstr,var
#comfunc global ID3D12Device_OpenSharedHandle 32 sptr,var,var
#comfunc global ID3D12Device_OpenSharedHandleByName 33 wstr,int,var
#comfunc global ID3D12Device_MakeResident 34 int,var
#comfunc global ID3D12Device_Evict 35 int,var
#comfunc global ID3D12Device_CreateFence 36 int64,int,var,var
#comfunc global ID3D12Device_GetDeviceRemovedReason 37
#comfunc global ID3D12Device_GetCopyableFootprints 38 var,int,int,int64,var,var,var,var
#comfunc global ID3D12Device_CreateQueryHeap 39 var,var,var
#comfunc global ID3D12Device_SetStablePowerState 40 int
#comfunc global ID3D12Device_CreateCommandSignature 41 var,sptr,var,var
#comfunc global ID3D12Device_GetResourceTiling 42 sptr,var,var,var,var,int,var
#comfunc global ID3D12Device_GetAdapterLuid 43 var

#define global IID_ID3D12Device1 "{77ACCE80-638E-4E65-8895-C1F23386863E}"
#usecom global ID3D12Device1 IID_ID3D12Device1 "{}"
#comfunc global ID3D12Device1_CreatePipelineLibrary 44 sptr,sptr,var,var
#comfunc global ID3D12Device1_SetEventOnMultipleFenceCompletion 45 var,var,int,int,sptr
#comfunc global ID3D12Device1_SetResidencyPriority 46 int,var,var

#define global IID_ID3D12Device2 "{30BAA41E-B15B-475C-A0BB-1AF5C5B64328}"
#usecom global ID3D12Device2 IID_ID3D12Device2 "{}"
#comfunc global ID3D12Device2_CreatePipelineState 47 var,var,var

#define global IID_ID3D12Device3 "{81DADC15-2BAD-4392-93C5-101345C4AA98}"
#usecom global ID3D12Device3 IID_ID3D12Device3 "{}"
#comfunc global ID3D12Device3_OpenExistingHeapFromAddress 48 sptr,var,var
#comfunc global ID3D12Device3_OpenExistingHeapFromFileMapping 49 sptr,var,var
#comfunc global ID3D12Device3_EnqueueMakeResident 50 int,int,var,sptr,int64

#define global IID_ID3D12Device4 "{E865DF17-A9EE-46F9-A463-3098315AA2E5}"
#usecom global ID3D12Device4 IID_ID3D12Device4 "{}"
#comfunc global ID3D12Device4_CreateCommandList1 51 int,int,int,var,var
#comfunc global ID3D12Device4_CreateProtectedResourceSession 52 var,var,var
#comfunc global ID3D12Device4_CreateCommittedResource1 53 var,int,var,int,var,sptr,var,var
#comfunc global ID3D12Device4_CreateHeap1 54 var,sptr,var,var
#comfunc global ID3D12Device4_CreateReservedResource1 55 var,int,var,sptr,var,var
#comfunc global ID3D12Device4_GetResourceAllocationInfo1 56 var,int,int,var,var

#define global IID_ID3D12Device5 "{8B4F173B-2FEA-4B80-8F58-4307191AB95D}"
#usecom global ID3D12Device5 IID_ID3D12Device5 "{}"
#comfunc global ID3D12Device5_CreateLifetimeTracker 57 sptr,var,var
#comfunc global ID3D12Device5_RemoveDevice 58
#comfunc global ID3D12Device5_EnumerateMetaCommands 59 var,var
#comfunc global ID3D12Device5_EnumerateMetaCommandParameters 60 var,int,var,var,var
#comfunc global ID3D12Device5_CreateMetaCommand 61 var,int,sptr,sptr,var,var
#comfunc global ID3D12Device5_CreateStateObject 62 var,var,var
#comfunc global ID3D12Device5_GetRaytracingAccelerationStructurePrebuildInfo 63 var,var
#comfunc global ID3D12Device5_CheckDriverMatchingIdentifier 64 int,var

#define global IID_ID3D12StateObject "{47016943-FCA8-4594-93EA-AF258B55346D}"
#usecom global ID3D12StateObject IID_ID3D12StateObject "{}"

#define global IID_ID3D12StateObjectProperties "{DE5FA827-9BF9-4F26-89FF-D7F56FDE3860}"
#usecom global ID3D12StateObjectProperties IID_ID3D12StateObjectProperties "{}"
#comfunc global ID3D12StateObjectProperties_GetShaderIdentifier 3 wstr
#comfunc global ID3D12StateObjectProperties_GetShaderStackSize 4 wstr
#comfunc global ID3D12StateObjectProperties_GetPipelineStackSize 5
#comfunc global ID3D12StateObjectProperties_SetPipelineStackSize 6 int64

#define global IID_ID3D12MetaCommand "{DBB84C27-36CE-4FC9-B801-F048C46AC570}"
#usecom global ID3D12MetaCommand IID_ID3D12MetaCommand "{}"
#comfunc global ID3D12MetaCommand_GetRequiredParameterResourceSize 8 int,int
#endif
