package org.hotverbs.itest;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The directions in which modules may depend on each other. */
class DependencyRulesIT {
  private static JavaClasses product;

  @BeforeAll
  static void readTheDistribution() throws IOException {
    List<JarFile> jars = new ArrayList<>();
    for (Path jar : Checkout.bundles()) {
      if (jar.getFileName().toString().startsWith("hotverbs-")) {
        jars.add(new JarFile(jar.toFile()));
      }
    }
    product =
        new ClassFileImporter()
            .withImportOption(location -> location.contains("org/hotverbs/"))
            .importJars(jars);
  }

  private static String[] packages(String names) {
    return Stream.of(names.split(" ", -1))
        .map(name -> "org.hotverbs." + name + "..")
        .toArray(String[]::new);
  }

  @ParameterizedTest
  @CsvSource({
    "rdma, rdma",
    "spi, spi",
    "ffi, ffi",
    "discovery, ffi",
    "ibverbs, ffi",
    "driver, ffi ibverbs",
    "manager, discovery ffi",
    "channel, channel",
    "transfer, channel",
    "metrics, manager channel",
    "tools, manager discovery channel",
    "shell, manager discovery channel transfer metrics tools",
    "daemon, manager metrics shell",
    "settings, manager metrics shell"
  })
  void aModuleUsesCoreAndThese(String module, String others) {
    classes()
        .that()
        .resideInAnyPackage(packages(module))
        .should()
        .onlyDependOnClassesThat(
            JavaClass.Predicates.resideOutsideOfPackage("org.hotverbs..")
                .or(
                    JavaClass.Predicates.resideInAnyPackage(
                        packages("rdma spi " + module + " " + others))))
        .check(product);
  }

  @Test
  void coreNeedsOnlyTheJdk() {
    classes()
        .that()
        .resideInAnyPackage(packages("rdma spi"))
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "java..",
            "javax.management..",
            "org.hotverbs..",
            "org.jspecify.annotations",
            "org.osgi.annotation..",
            "")
        .check(product);
  }

  @Test
  void onlyTheNativeBundleTouchesJna() {
    noClasses()
        .that()
        .resideOutsideOfPackage("org.hotverbs.ffi..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("com.sun.jna..")
        .check(product);
  }

  @Test
  void noDriverUsesAnother() {
    slices().matching("org.hotverbs.driver.(*)..").should().notDependOnEachOther().check(product);
  }

  @Test
  void theManagersOsgiLayerIsOnePackage() {
    noClasses()
        .that()
        .resideInAPackage("org.hotverbs.manager..")
        .and()
        .resideOutsideOfPackage("..internal.osgi")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.osgi.framework..", "org.osgi.service..", "org.osgi.util..")
        .check(product);
  }
}
