package org.hotverbs.transfer.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.hotverbs.transfer.internal.disk.Source;
import org.hotverbs.transfer.internal.disk.Zeros;
import org.hotverbs.transfer.internal.wire.Checksum;
import org.hotverbs.transfer.internal.wire.Message.AboutFile;
import org.hotverbs.transfer.internal.wire.Message.Check;
import org.hotverbs.transfer.internal.wire.Message.Content;
import org.hotverbs.transfer.internal.wire.Message.Done;
import org.hotverbs.transfer.internal.wire.Message.Hole;
import org.hotverbs.transfer.internal.wire.Message.Offer;
import org.hotverbs.transfer.internal.wire.Message.Start;
import org.hotverbs.transfer.internal.wire.Message.Sum;
import org.hotverbs.transfer.internal.wire.Request;

/** One file at the sender, from its offer until the receiver has it. */
final class OutgoingFile {
  private final Conversation conversation;
  private final Blocks blocks;
  private final Meter meter;
  private final Source source;
  private final int number;
  private final BlockingQueue<AboutFile> inbox = new ArrayBlockingQueue<>(1);

  OutgoingFile(Conversation conversation, Blocks blocks, Meter meter, Source source, int number) {
    this.conversation = conversation;
    this.blocks = blocks;
    this.meter = meter;
    this.source = source;
    this.number = number;
  }

  Offer offer() {
    return new Offer(
        number,
        source.mode(),
        source.size(),
        source.attributes().lastModifiedTime().to(TimeUnit.MICROSECONDS),
        source.name());
  }

  boolean deliver(AboutFile message) {
    return inbox.offer(message);
  }

  void send() throws IOException, InterruptedException {
    try (FileChannel file = source.open()) {
      Checksum checked = null;
      AboutFile message = inbox.take();
      while (message instanceof Check check && check.length() <= source.size()) {
        checked = sum(file, check.length());
        source.requireUnchanged(file);
        conversation.say(new Sum(number, checked.value()));
        message = inbox.take();
      }
      if (message instanceof Done && checked == null) {
        return; // It was left out, for which the receiver fails the transfer at its end.
      } else if (message instanceof Done && checked != null && checked.length() == source.size()) {
        meter.kept(source.size());
      } else {
        long offset = Conversation.expect(Start.class, message).offset();
        Checksum sum = offset == 0 ? new Checksum() : checked;
        if (sum == null || sum.length() != offset) {
          throw Conversation.unexpected(message);
        }
        meter.kept(offset);
        sendRest(file, conversation.carryOn(sum));
        Conversation.expect(Done.class, inbox.take());
      }
    }
    meter.fileDone();
  }

  private void sendRest(FileChannel file, Checksum sum) throws IOException, InterruptedException {
    if (source.size() > sum.length() && source.size() - sum.length() <= Content.MAX_BYTES) {
      ByteBuffer bytes = ByteBuffer.allocate((int) (source.size() - sum.length()));
      source.read(file, bytes, sum.length());
      sum.add(bytes);
      conversation.say(new Content(number, bytes));
      meter.transferred(bytes.remaining());
    }
    long zeros = 0;
    for (long offset = sum.length(); offset < source.size(); offset = sum.length()) {
      int length = (int) Math.min(Request.MAX_DATA_BYTES, source.size() - offset);
      int slot = blocks.take();
      ByteBuffer bytes = blocks.bytesOf(slot, length);
      source.read(file, bytes, offset);
      sum.add(bytes);
      if (length == Request.MAX_DATA_BYTES && Zeros.fill(bytes)) {
        blocks.giveBack(slot);
        zeros += length;
        meter.transferred(length);
      } else {
        tellHole(zeros);
        zeros = 0;
        conversation.say(blocks.offer(conversation.channel, slot, length, number, offset));
      }
    }
    tellHole(zeros);
    source.requireUnchanged(file);
    conversation.say(new Sum(number, sum.value()));
  }

  private void tellHole(long length) throws InterruptedException {
    if (length > 0) {
      conversation.say(new Hole(number, length));
    }
  }

  private Checksum sum(FileChannel file, long length) throws IOException {
    try {
      return Checksum.of(file, length);
    } catch (IOException e) {
      throw source.unreadable(e);
    }
  }
}
