package org.hotverbs.grpc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SelectionTest {
  @AfterEach
  void clear() {
    System.clearProperty(Selection.TARGETS);
    System.clearProperty(Selection.PORTS);
  }

  @Test
  void nothingIsListedAtFirst() {
    assertFalse(Selection.listsTarget("db:50051"));
    assertFalse(Selection.listsPort(50051));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          db:50051          | db:50051                  | true
          db:50051          | db:50052                  | false
          db:50051          | mydb:50051                | false
          ' a , DB:50051 ,' | Db:50051                  | true
          db                | db:1                      | true
          db:443            | db                        | true
          db:6000-6010      | db:6010                   | true
          db:6000-6010      | db:6011                   | false
          db:50051          | dns:///db:50051           | true
          db:50051          | dns://10.0.0.2:53/db:50051 | true
          db:50051          | dns:db:50051              | true
          dns:///db:50051   | db:50051                  | true
          dns:50051         | dns:50051                 | true
          orders            | xds:///orders             | true
          *.svc             | db.svc:1                  | true
          *.svc             | dbsvc:1                   | false
          *:50051           | [::1]:50051               | true
          [::1]:*           | [::1]:9                   | true
          *                 | unix:///run/db.sock       | false
          *                 | unix:db.sock              | false
          *                 | unix-abstract:db          | false
          unixhost          | unixhost:1                | true
          """)
  void aTargetIsMatchedByHostAndPort(String list, String target, boolean listed) {
    System.setProperty(Selection.TARGETS, list);
    assertEquals(listed, Selection.listsTarget(target));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"80,81|81|true", "80,81|82|false", "80-90|80|true", "80-90|79|false", "*|0|true"})
  void aPortIsMatchedByNumberOrRange(String list, int port, boolean listed) {
    System.setProperty(Selection.PORTS, list);
    assertEquals(listed, Selection.listsPort(port));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a b",
        "a;b",
        "\"db\"",
        "::1",
        "db:",
        "db:http",
        "db:65536",
        "db*",
        "50051",
        "db/x"
      })
  void aBadTargetIsRefusedEvenAfterAMatch(String entry) {
    System.setProperty(Selection.TARGETS, "db," + entry);
    String message =
        assertThrows(IllegalArgumentException.class, () -> Selection.listsTarget("db:1"))
            .getMessage();
    assertTrue(message.startsWith(Selection.TARGETS), message);
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "-1", "65536", "90-80", "80 81", "db:80", "99999999999"})
  void aBadPortIsRefusedEvenAfterAMatch(String entry) {
    System.setProperty(Selection.PORTS, "80," + entry);
    String message =
        assertThrows(IllegalArgumentException.class, () -> Selection.listsPort(80)).getMessage();
    assertTrue(message.startsWith(Selection.PORTS) && message.endsWith(entry), message);
  }
}
