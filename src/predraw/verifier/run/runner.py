"""Executes jobs on a device. For workers only."""

import functools
import math
from collections.abc import Hashable
from contextlib import ExitStack
from time import process_time
from typing import Any

from predraw.device.vulkan.binding import NULL, VulkanError, ffi, make, vk
from predraw.device.vulkan.device import Device, Scope
from predraw.verifier.job import Dispatch, Duration, Job, Results
from predraw.verifier.run.device_job import DeviceJob, shape_of

_EVERY_STAGE = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
_EVERY_ACCESS = vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT | vk.VK_ACCESS_HOST_READ_BIT
_TIMESTAMPS = 3


class Runner:
    """Keeps what it builds for a job, pipelines above all, until `release`."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._objects: dict[Hashable, DeviceJob] = {}
        self._scope = Scope(device)
        pool = self._scope.create(
            "CommandPool",
            flags=vk.VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
            queueFamilyIndex=device.queue_family,
        )
        allocated = ffi.new("VkCommandBuffer*")
        info = make("VkCommandBufferAllocateInfo", commandPool=pool, commandBufferCount=1)
        device.call("vkAllocateCommandBuffers", device.handle, info, allocated)
        self._commands = allocated[0]
        self._begin = make("VkCommandBufferBeginInfo", flags=vk.VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT)
        self._submission = make("VkSubmitInfo", commandBufferCount=1, pCommandBuffers=[self._commands])
        self._barrier = make(
            "VkMemoryBarrier", srcAccessMask=vk.VK_ACCESS_MEMORY_WRITE_BIT, dstAccessMask=_EVERY_ACCESS
        )

    def run(self, job: Job) -> Results:
        objects = self._start(job)
        self._record_preamble(objects, job)
        self._record_command(objects, job)
        objects.download(self._commands, job)
        self._finish()
        return objects.results(job)

    def time(self, job: Job) -> Duration:
        """Run a job between timestamps, after its uploads and clears. The preamble's time includes its barrier."""
        device, queries = self.device, self._queries
        objects = self._start(job)
        device.call("vkCmdResetQueryPool", self._commands, queries, 0, _TIMESTAMPS)
        device.call("vkCmdWriteTimestamp", self._commands, _EVERY_STAGE, queries, 0)
        self._record_preamble(objects, job)
        device.call("vkCmdWriteTimestamp", self._commands, _EVERY_STAGE, queries, 1)
        self._record_command(objects, job)
        device.call("vkCmdWriteTimestamp", self._commands, _EVERY_STAGE, queries, 2)
        start = process_time()
        self._finish()
        # A CPU's timestamps also count the turns of other processes. The whole submission's CPU time does not.
        most = process_time() - start if device.adapter.kind == "cpu" else math.inf
        ticks = ffi.new("uint64_t[]", _TIMESTAMPS)
        flags = vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT
        device.call("vkGetQueryPoolResults", device.handle, queries, 0, _TIMESTAMPS, ffi.sizeof(ticks), ticks, 8, flags)
        tick = device.limits.timestampPeriod * 1e-9
        preamble, command = ((ticks[at + 1] - ticks[at]) * tick for at in (0, 1))
        return Duration(preamble if job.preamble else 0.0, min(command, most))

    def release(self) -> None:
        """Destroy every resource and pipeline."""
        while self._objects:
            self._objects.popitem()[1].scope.close()

    @functools.cached_property
    def _queries(self) -> Any:
        if not self.device.limits.timestampComputeAndGraphics:
            raise VulkanError(f"{self.device.adapter.name} has no timestamp queries")
        return self._scope.create("QueryPool", queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=_TIMESTAMPS)

    def _start(self, job: Job) -> DeviceJob:
        shape = shape_of(job)
        if shape not in self._objects:
            with ExitStack() as guard:
                self._objects[shape] = DeviceJob(guard.enter_context(Scope(self.device)), job)
                guard.pop_all()
        objects = self._objects[shape]
        # Compiling can fail, and must not leave the command buffer half recorded.
        for shaders in (job.shaders, *([(job.preamble,)] if job.preamble else [])):
            objects.pipeline(shaders, job)
        self.device.call("vkBeginCommandBuffer", self._commands, self._begin)
        objects.upload(self._commands, job)
        self._record_barrier()
        return objects

    def _record_preamble(self, objects: DeviceJob, job: Job) -> None:
        if job.preamble:
            objects.bind(self._commands, (job.preamble,), job)
            self.device.call("vkCmdDispatch", self._commands, 1, 1, 1)
            self._record_barrier()

    def _record_command(self, objects: DeviceJob, job: Job) -> None:
        objects.bind(self._commands, job.shaders, job)
        if isinstance(job.command, Dispatch):
            for _ in range(job.command.times):
                self.device.call("vkCmdDispatch", self._commands, *job.command.groups)
        else:
            objects.draw(self._commands, job.command)
        self._record_barrier()

    def _record_barrier(self) -> None:
        after = _EVERY_STAGE | vk.VK_PIPELINE_STAGE_HOST_BIT
        barriers = 1, self._barrier, 0, NULL, 0, NULL
        self.device.call("vkCmdPipelineBarrier", self._commands, _EVERY_STAGE, after, 0, *barriers)

    def _finish(self) -> None:
        self._record_barrier()
        self.device.call("vkEndCommandBuffer", self._commands)
        self.device.call("vkQueueSubmit", self.device.queue, 1, self._submission, NULL)
        self.device.call("vkQueueWaitIdle", self.device.queue)
