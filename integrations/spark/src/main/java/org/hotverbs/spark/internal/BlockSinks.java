package org.hotverbs.spark.internal;

import static org.hotverbs.spark.internal.Log.LOG;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NettyManagedBuffer;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.DownloadFileWritableChannel;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;

/**
 * Puts blocks where Spark's own client would: into its pooled buffers, or into the files of a task.
 * So an executor needs no more memory for fetched blocks than it does on TCP.
 */
record BlockSinks(ByteBufAllocator allocator, TransportConf transport) {
  /** Netty pools no buffer that is larger than its chunks, and a new one costs page faults. */
  private static final int PART_BYTES = 1 << 20;

  BlockSink open(long length, @Nullable DownloadFileManager files) throws IOException {
    if (files != null) {
      DownloadFile file = files.createTempFile(transport);
      return new ToDisk(files, file, file.openForWriting());
    } else if (length > Integer.MAX_VALUE) {
      throw new IOException("a block that was asked for in memory is too long: length=" + length);
    }
    return new InMemory(allocator, (int) length);
  }

  private static final class InMemory implements BlockSink {
    private final ByteBufAllocator allocator;
    private final List<ByteBuf> parts = new ArrayList<>();
    private ByteBuf last;
    private int unallocated;

    InMemory(ByteBufAllocator allocator, int length) {
      this.allocator = allocator;
      unallocated = length;
      last = addPart();
    }

    @Override
    public void write(ByteBuffer bytes) {
      int end = bytes.limit();
      while (bytes.position() < end) {
        if (!last.isWritable()) {
          last = addPart();
        }
        last.writeBytes(bytes.limit(Math.min(end, bytes.position() + last.writableBytes())));
      }
    }

    @Override
    public ManagedBuffer finish() {
      return new NettyManagedBuffer(
          parts.size() == 1
              ? last
              : allocator.compositeBuffer(parts.size()).addComponents(true, parts));
    }

    @Override
    public void discard() {
      parts.forEach(ByteBuf::release);
    }

    private ByteBuf addPart() {
      int bytes = Math.min(unallocated, PART_BYTES);
      ByteBuf part = allocator.buffer(bytes, bytes);
      parts.add(part);
      unallocated -= bytes;
      return part;
    }
  }

  private record ToDisk(
      DownloadFileManager files, DownloadFile file, DownloadFileWritableChannel channel)
      implements BlockSink {
    @Override
    public void write(ByteBuffer bytes) throws IOException {
      while (bytes.hasRemaining()) {
        channel.write(bytes);
      }
    }

    @Override
    public ManagedBuffer finish() throws IOException {
      ManagedBuffer block = channel.closeAndRead();
      if (!files.registerTempFileToClean(file)) {
        file.delete(); // The task has ended.
      }
      return block;
    }

    @Override
    public void discard() {
      try {
        channel.close();
      } catch (IOException e) {
        LOG.debug("cannot close {}", file.path(), e);
      }
      file.delete();
    }
  }
}
