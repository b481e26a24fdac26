<?xml version="1.0" encoding="UTF-8"?>
<Catch2TestRun name="kernels" xml-format-version="3">
  <TestCase name="softmax">
    <Section name="rows &amp; columns">
      <BenchmarkResults name="1024" samples="100" iterations="2" estimatedDuration="9e+06">
        <mean value="4.5e+04" lowerBound="44000" upperBound="47000" ci="0.95"/>
      </BenchmarkResults>
    </Section>
    <BenchmarkResults name="huge">
      <failed message="out of memory"/>
    </BenchmarkResults>
    <OverallResult success="true" skips="0"/>
  </TestCase>
  <TestCase name="matmul">
    <BenchmarkResults name="64"><mean value="800"/></BenchmarkResults>
    <Expression success="true" type="CHECK"><Original>rows == 64</Original></Expression>
    <Expression success="false" type="REQUIRE">
      <Original>error &lt; 1e-6</Original>
      <Expanded>0.5 &lt; 0.000001</Expanded>
    </Expression>
    <OverallResult success="false" skips="0"/>
  </TestCase>
  <TestCase name="tensor cores">
    <Skip>needs sm_80</Skip>
    <OverallResult success="true" skips="1"/>
  </TestCase>
  <TestCase name="scan">
    <FatalErrorCondition>SIGSEGV</FatalErrorCondition>
    <OverallResult success="false" skips="0"/>
  </TestCase>
</Catch2TestRun>
