package org.hotverbs.daemon;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.hotverbs.shell.Caller;

/**
 * What {@code attach} asks for, as JSON.
 *
 * @param command empty for an interactive shell
 * @param terminal the type, as in {@code TERM}
 */
record Request(
    int version,
    List<String> command,
    String folder,
    Caller.Screen screen,
    String terminal,
    int columns,
    int rows) {
  static final int VERSION = 1;

  Wire.Message toMessage() {
    return new Wire.Message(
        Wire.Kind.REQUEST, StandardCharsets.UTF_8.encode(new Gson().toJson(this)));
  }

  static Request from(Wire.Message message) throws IOException {
    try {
      Request request =
          new Gson()
              .fromJson(StandardCharsets.UTF_8.decode(message.body()).toString(), Request.class);
      if (message.kind() != Wire.Kind.REQUEST || request == null) {
        throw new IOException("not a request");
      }
      return request;
    } catch (JsonParseException e) {
      throw new IOException("not a request", e);
    }
  }
}
