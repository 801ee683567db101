package org.hotverbs.shell;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;

/** Shows output at once. Gogo passes no flush on to JLine, which would keep it until the prompt. */
final class FlushingOutput extends OutputStream {
  private final PrintStream stream;
  private final PrintStream console;

  private FlushingOutput(PrintStream stream, PrintStream console) {
    this.stream = stream;
    this.console = console;
  }

  static PrintStream of(PrintStream stream, PrintStream console) {
    return new PrintStream(new FlushingOutput(stream, console), true);
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    stream.write(bytes, offset, length);
    if (stream.checkError()) {
      throw new IOException("the reader has gone");
    }
    console.flush();
  }
}
